/* Writes a file so that no reader sees half of it, and a failure leaves the old one whole. */
#pragma once

#include "base/draft.h"
#include "base/output.h"

struct replacement {
	struct output out;
	struct draft
		draft; /* closed where the target is no regular file, and is written in place */
};

/* `path` must outlive it. "-" is standard output. The umask applies to `mode`. */
int replacement_open(struct replacement *replacement, const char *path, mode_t mode,
		     struct error *error);

/* Each closes it. */
int replacement_commit(struct replacement *replacement, struct error *error);
void replacement_abandon(struct replacement *replacement);
