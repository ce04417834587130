/* Recordings that were joined, as by cat. They share no keys or clock, so they are refused. */
#pragma once

#include "base/error.h"

/* The place where the first binary recording starts in these bytes, or their length. */
size_t joined_find_binary(struct span bytes);

/* Fails if a binary or packed file starts in this line of a text. */
int joined_check_line(struct span line, const char *name, uint64_t number, struct error *error);

/* Both return -1. */
int joined_at_byte(const char *name, uint64_t offset, struct error *error);
int joined_at_line(const char *name, uint64_t number, const char *sign, struct error *error);
