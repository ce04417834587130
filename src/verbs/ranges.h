/* A set of address ranges that may overlap: a treap of nodes that the caller owns. */
#pragma once

#include "base/util.h"

struct range {
	uintptr_t start, end;
	uintptr_t last_end; /* Of this subtree. */
	struct range *child[2];
};

/* Both return the new root. */
struct range *ranges_add(struct range *root, struct range *range);
struct range *ranges_remove(struct range *root, struct range *range);

/* The lowest that overlaps, or NULL. */
struct range *ranges_first(struct range *root, uintptr_t start, uintptr_t end);

void ranges_visit(struct range *root, uintptr_t start, uintptr_t end,
		  void (*visit)(struct range *overlapping, void *argument), void *argument);
