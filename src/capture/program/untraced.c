#include "capture/program/untraced.h"

#include <stdio.h>

#define LOADING_GRACE (200 * NS_PER_MS)
#define PAUSE (4 * NS_PER_MS)

enum { PROGRAMS_NAMED = 4 };

static bool expects_programs(const struct shared_session *session)
{
	for (size_t i = 0; i < MAX_EXPECTED; i++)
		if (session->expected[i].pid)
			return true;
	return false;
}

/* One that the command started last of all may be loading the tracer just now. */
static void wait_for_arrivals(const struct shared_session *session)
{
	for (uint64_t start = monotonic_now();
	     expects_programs(session) && monotonic_now() - start < LOADING_GRACE;)
		nanosleep(&(struct timespec){ .tv_nsec = (long)PAUSE }, NULL);
}

void name_untraced_programs(const struct shared_session *session, struct run_writer *writer)
{
	struct buf names = { 0 };
	size_t count = 0;

	wait_for_arrivals(session);
	for (size_t i = 0; i < MAX_EXPECTED && count < PROGRAMS_NAMED; i++) {
		const struct shared_expected *entry = &session->expected[i];
		char name[sizeof(entry->name) + 3];

		snprintf(name, sizeof(name), "'%.*s'", (int)sizeof(entry->name), entry->name);
		if (entry->pid && !strstr(buf_string(&names), name))
			buf_addf(&names, "%s%s", count++ ? ", " : "the programs ", name);
	}
	if (count)
		run_writer_add_unavailable(
			writer, buf_string(&names),
			"they failed to load, are static or setuid, or had no tracer in "
			"LD_PRELOAD or no " SESSION_VARIABLE);
	buf_free(&names);
}
