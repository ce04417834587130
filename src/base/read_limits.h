/* How much a command that reads files takes on. limits-reading.md has the reasons. */
#pragma once

#include "base/error.h"

enum read_limit { LIMIT_QPS, LIMIT_REGIONS, LIMIT_PROCESSES, LIMIT_THREADS, LIMIT_FILES, LIMITS };

struct read_limits {
	uint64_t most[LIMITS];
};

/* The usual ones, but for those that the environment sets. */
int read_limits_init(struct read_limits *limits, struct error *error);

/* Says that the file is past that limit, and how to raise it. Returns -1. */
int read_limits_refuse(const struct read_limits *limits, enum read_limit which, const char *path,
		       struct error *error);
