/* The place that a recording goes to. What is there stays until its successor is in place. */
#pragma once

#include "base/error.h"

struct target {
	char *path; /* with links resolved */
	int stream; /* a pipe or device, which is written to and not replaced; else -1 */
};

/* A file of mode 0600 that is on its way there. It has no name if the target is a stream. */
struct draft {
	int fd;
	char *name; /* NULL once it is placed */
};

/* Each returns 0 or an errno value. */
int target_open(struct target *target, const char *path);
int draft_open(const struct target *target, struct draft *draft);
int draft_place(const struct target *target, struct draft *draft);
int write_whole(int fd, const void *data, size_t size);

/* Removes the draft, unless it was placed. */
void draft_close(struct draft *draft);
void target_close(struct target *target);
