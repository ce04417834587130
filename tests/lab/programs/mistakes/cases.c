#include "cases.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ends.h"

bool healthy;

static const struct mistake *current;
static struct {
	const char *function;
	uint32_t qpn, key;
	char words[256];
} truth;

bool is(const char *name)
{
	return !strcmp(current->name, name);
}

bool making(const char *name)
{
	return !healthy && is(name);
}

void blame(const char *function, uint32_t qpn, uint32_t key, const char *words, ...)
{
	va_list values;

	truth.function = function;
	truth.qpn = qpn;
	truth.key = key;
	va_start(values, words);
	vsnprintf(truth.words, sizeof(truth.words), words, values);
	va_end(values);
}

static void tell_truth(void)
{
	const char *comma = "";

	MUST(truth.function);
	printf("{\"case\": \"%s\", \"rule\": \"%s\"", current->name, current->rule);
	if (current->call)
		printf(", \"call\": \"%s\"", current->call);
	if (truth.qpn)
		printf(", \"qpn\": \"0x%x\"", truth.qpn);
	if (truth.key)
		printf(", \"key\": \"0x%x\"", truth.key);
	printf(", \"names\": [");
	for (char *word = strtok(truth.words, " "); word; word = strtok(NULL, " "), comma = ", ")
		printf("%s\"%s\"", comma, word);
	printf("], \"function\": \"%s\", \"saw\": %d}\n", truth.function, current->expected);
	fflush(stdout);
}

void expect_hang(void)
{
	if (healthy)
		return;
	tell_truth();
	MUST(!setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 1, 500000 } }, NULL));
}

void run_case(const struct mistake *mistake)
{
	int expected = healthy ? 0 : mistake->expected, seen;

	current = mistake;
	seen = mistake->run();
	if (seen != expected) {
		fprintf(stderr, "%s: saw %d, not %d\n", mistake->name, seen, expected);
		exit(99);
	}
	if (!healthy)
		tell_truth();
	drop_ends();
}

void sleep_ms(unsigned ms)
{
	usleep(ms * 1000);
}

int wait_status(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, 0) == child);
	return status;
}

int error_unless(bool succeeded)
{
	return succeeded ? 0 : errno;
}
