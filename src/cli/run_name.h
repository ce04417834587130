/* The name of the file that `run` writes, with its % escapes. */
#pragma once

#include "base/buf.h"
#include "cli/command.h"

struct run_name {
	struct buf path;
	bool has_job; /* the pattern had %j */
};

flag_reader read_run_name;

/* Makes those on the way to `path` that are missing. */
int make_folders(const char *path, struct error *error);
