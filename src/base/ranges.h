/* A set of numbers, such as ranks, that is shown as ranges. Zeroed is empty. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

struct range {
	uint32_t first, last;
};

struct ranges {
	VECTOR(struct range) list; /* in order and apart */
};

void ranges_add_range(struct ranges *ranges, struct range range);

static inline void ranges_add(struct ranges *ranges, uint32_t number)
{
	ranges_add_range(ranges, (struct range){ number, number });
}

void ranges_add_all(struct ranges *ranges, const struct ranges *more);
bool ranges_have(const struct ranges *ranges, uint32_t number);
uint64_t ranges_count(const struct ranges *ranges);

/* Such as "0-3,7". */
void ranges_list(struct buf *out, const struct ranges *ranges);

/* Such as "rank 2" or "ranks 0-3, 7". A long list ends in "and 12 more". */
void ranges_describe(struct buf *out, const char *noun, const struct ranges *ranges);

void ranges_free(struct ranges *ranges);
