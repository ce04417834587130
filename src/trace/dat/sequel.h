/* Another recording, joined to the end of a binary one. */
#pragma once

#include "base/error.h"
#include "trace/dat/file.h"

/*
 * Fails if another recording follows the binary one that should end at `end`. That may be no more
 * than a guess if it `is_damaged`.
 */
int sequel_check(const struct dat_file *file, const char *name, uint64_t end, bool is_damaged,
		 struct error *error);
