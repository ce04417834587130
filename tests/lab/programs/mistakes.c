// Link with: rig/rig.c -libverbs -lrdmacm -pthread
/*
 * Usage: mistakes                    lists the cases
 *        mistakes CASE               makes the mistake, and exits with 1 or dies of SIGALRM
 *        mistakes --healthy CASE...  takes the legal path most like each, and exits with 0
 *
 * A mistake on Soft-RoCE prints one JSON object, with what a finding about it should say. Status 99
 * means that the set-up failed, or that the driver did not do what the case expects.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mistakes/cases.h"
#include "mistakes/ends.h"

static const struct mistake *const families[] = {
	limit_mistakes,	 state_mistakes,  post_mistakes,  busy_mistakes,
	peer_mistakes,	 window_mistakes, event_mistakes, memory_mistakes,
	server_mistakes, cm_mistakes,	  NULL,
};

static void list(void)
{
	for (size_t i = 0; families[i]; i++)
		for (const struct mistake *each = families[i]; each->name; each++)
			puts(each->name);
}

static const struct mistake *find(const char *name)
{
	for (size_t i = 0; families[i]; i++)
		for (const struct mistake *each = families[i]; each->name; each++)
			if (!strcmp(each->name, name))
				return each;
	fprintf(stderr, "mistakes: no such case: %s\n", name);
	exit(2);
}

/* ibv_fork_init must come before a process's first region, and cannot be undone. */
static bool needs_fork_init(const char *name)
{
	return !strncmp(name, "fork-", strlen("fork-"));
}

static void run_alone(const struct mistake *mistake)
{
	MUST(!needs_fork_init(mistake->name) || !ibv_fork_init());
	open_device();
	run_case(mistake);
	close_device();
}

static void run_twins(char **names)
{
	healthy = true;
	for (char **name = names; *name; name++) {
		const struct mistake *mistake = find(*name);
		pid_t child;

		if (!needs_fork_init(*name))
			continue;
		MUST((child = fork()) >= 0);
		if (!child) {
			run_alone(mistake);
			exit(0);
		}
		MUST(!wait_status(child));
	}
	open_device();
	for (char **name = names; *name; name++)
		if (!needs_fork_init(*name))
			run_case(find(*name));
	close_device();
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		list();
	} else if (!strcmp(argv[1], "--healthy")) {
		run_twins(argv + 2);
	} else if (!strcmp(argv[1], "--serve")) {
		serve(STDIN_FILENO);
	} else if (argc == 2) {
		run_alone(find(argv[1]));
		return 1;
	} else {
		return 2;
	}
	return 0;
}
