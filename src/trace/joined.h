/* Recordings that were joined, as by cat. They share no keys or clock, so they are refused. */
#pragma once

#include "base/error.h"

struct dat_file;

/*
 * Fails if another recording follows the binary one that should end at `end`. That may be no more
 * than a guess if it `is_damaged`.
 */
int joined_check_file(const struct dat_file *file, const char *name, uint64_t end, bool is_damaged,
		      struct error *error);

/* Fails if a binary or packed file starts in this line of a text. */
int joined_check_line(struct span line, const char *name, uint64_t number, struct error *error);

/* Both return -1. */
int joined_at_byte(const char *name, uint64_t offset, struct error *error);
int joined_at_line(const char *name, uint64_t number, const char *sign, struct error *error);
