/* The files that a command is given. */
#pragma once

#include "base/progress.h"
#include "cli/command.h"
#include "trace/merge.h"

/* With no files, trace.dat. On failure, what was opened is still in the merge. */
int inputs_open(struct merge *merge, struct operands files, struct selector selector,
		struct error *error);

/* Files that can be read twice: pipes are copied. Zeroed is none. */
struct held_inputs {
	VECTOR(struct input) list;
};

int inputs_hold(struct held_inputs *held, struct operands files, struct error *error);
void inputs_release(struct held_inputs *held);

/* Whether `path` is one of the files, by whatever name. */
bool inputs_include(struct operands files, const char *path);

/* Shows how much of them has been read, until progress_stop(). */
void inputs_show_progress(const struct merge *merge);

/* Says on stderr what could not be read. */
void inputs_tell_damage(const struct merge *merge);
