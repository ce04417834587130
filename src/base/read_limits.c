#include "base/read_limits.h"

#include <stdlib.h>

#include "base/units.h"

static const struct {
	const char *variable, *what;
	uint64_t usual;
} kinds[LIMITS] = {
	[LIMIT_QPS] = { "RDMATRACE_READ_MAX_QPS", "queue pairs are live at once", 1 << 21 },
	[LIMIT_REGIONS] = { "RDMATRACE_READ_MAX_REGIONS", "regions are live at once", 1 << 24 },
	[LIMIT_PROCESSES] = { "RDMATRACE_READ_MAX_PROCESSES", "processes are live at once",
			      1 << 20 },
	[LIMIT_THREADS] = { "RDMATRACE_READ_MAX_THREADS", "threads are followed", 1 << 22 },
	[LIMIT_FILES] = { "RDMATRACE_READ_MAX_FILES", "files are given", 1 << 20 },
};

int read_limits_init(struct read_limits *limits, struct error *error)
{
	for (enum read_limit which = 0; which < LIMITS; which++) {
		const char *text = getenv(kinds[which].variable);

		limits->most[which] = kinds[which].usual;
		if (text && *text &&
		    (!parse_number(text, &limits->most[which]) || !limits->most[which]))
			return error_set(error, "%s must be a number above 0, not '%s'",
					 kinds[which].variable, text);
	}
	return 0;
}

int read_limits_refuse(const struct read_limits *limits, enum read_limit which, const char *path,
		       struct error *error)
{
	return error_set(error,
			 "%s: more than %s %s, which is the reader's limit; set %s to a larger "
			 "number to raise it",
			 path, show_count(limits->most[which]).text, kinds[which].what,
			 kinds[which].variable);
}
