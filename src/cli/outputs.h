/* The files that a command writes its results to. None may take the place of a recording. */
#pragma once

#include "base/replace.h"
#include "cli/command.h"

/* Fails if `path` is a recording or one of the `inputs`, which is NULL if there are none. */
int outputs_check(const char *path, const struct operands *inputs, struct error *error);

/* As replacement_open() and replacement_commit(), with that check. */
int outputs_open(struct replacement *file, const char *path, mode_t mode,
		 const struct operands *inputs, struct error *error);
int outputs_commit(struct replacement *file, struct error *error);
