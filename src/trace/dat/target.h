/*
 * The place that a recording goes to, which other recorders may have been given too. What is there
 * stays until its successor is in place, and only a finished recording of ours is ever replaced.
 */
#pragma once

#include "base/draft.h"
#include "trace/dat/occupant.h"

struct target {
	char *name; /* for people: as it was given, or the one taken instead */
	char *path; /* the same, with a link resolved */
	int stream; /* a pipe or device, which is written to and not replaced; else -1 */
	struct occupant found;
	int held;	    /* what was last placed, kept open for its lock; else -1 */
	struct stat placed; /* of that */
};

/* Each that gives an int gives 0 or an errno value. Close a target whether this fails or not. */
int target_open(struct target *target, const char *path);

/* A locked file of mode 0600. It can never get a name if the target is a stream. */
int target_open_draft(const struct target *target, struct draft *draft);

/* Says on stderr what became of a recording that was in the way. */
int target_place(struct target *target, struct draft *draft);

void target_close(struct target *target);

int write_whole(int fd, const void *data, size_t size);
