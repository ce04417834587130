#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { NS_PER_S = 1000000000 };

void give_up(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: failed: %s (the last errno was: %s)\n", basename(file), line,
		condition, strerror(errno));
	exit(EXIT_UNPLANNED);
}

void refuse_usage(const char *usage)
{
	fprintf(stderr, "usage: %s %s\n", program_invocation_short_name, usage);
	exit(EXIT_UNPLANNED);
}

static const char *name_of(const void *rows, size_t index, size_t size)
{
	return *(const char *const *)((const char *)rows + index * size);
}

unsigned choose(const char *what, const char *name, const void *rows, size_t count, size_t size)
{
	for (unsigned i = 0; i < count; i++)
		if (!strcmp(name_of(rows, i, size), name))
			return i;
	fprintf(stderr, "%s: the %s '%s' is not one of:", program_invocation_short_name, what,
		name);
	for (unsigned i = 0; i < count; i++)
		fprintf(stderr, " %s", name_of(rows, i, size));
	fputc('\n', stderr);
	exit(EXIT_UNPLANNED);
}

double number_between(const char *what, const char *text, double least, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (end != text && !*end && value >= least && value <= most)
		return value;
	fprintf(stderr, "%s: %s takes a number from %g to %g, not '%s'\n",
		program_invocation_short_name, what, least, most, text);
	exit(EXIT_UNPLANNED);
}

void sleep_seconds(double seconds)
{
	struct timespec left = { .tv_sec = (time_t)seconds };

	left.tv_nsec = (long)((seconds - (double)left.tv_sec) * NS_PER_S);
	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

void *new_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(pages != MAP_FAILED);
	return pages;
}
