/* Counts what each call stack holds, to name those that hold the most. Zeroed is empty. */
#pragma once

#include "model/core/call_stack.h"

struct census {
	struct map by_stack;
	uint64_t count;
};

void census_add(struct census *census, const struct call_stack *stack, uint64_t bytes);

/* A sentence on the first few, by bytes if there are any. `noun` is in the singular. */
void census_describe(const struct census *census, const char *noun, struct buf *out);

void census_free(struct census *census);
