/* Inputs that are wrapped: compressed with gzip, zstd or xz, or in UTF-16. */
#pragma once

#include "trace/input.h"

/* NULL if the head shows no wrapping. Otherwise it has taken the input over. */
struct filter *filter_open(const struct input *input);

/* As input_read(). Where the data is cut or corrupt it ends early, and says so in `damage`. */
ssize_t filter_read(struct filter *filter, void *data, size_t size, char damage[INPUT_DAMAGE_SIZE],
		    struct error *error);
void filter_close(struct filter *filter);
