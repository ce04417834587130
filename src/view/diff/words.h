/* A change in words. Nothing here is escaped. */
#pragma once

#include "job/diff/change.h"

struct kind_words {
	const char *name; /* in JSON: never rename one */
	const char *heading;
};

extern const struct kind_words change_kind_words[CHANGE_KIND_COUNT];

/* Such as "timeout: 14 (67.1 ms) -> 18 (1.07 s), on 4 QPs of ranks 0-3". */
void change_describe(struct buf *out, const struct change *change);

/* Such as "in connect (net.c:12) under main (app.c:40)"; or nothing. */
void change_describe_place(struct buf *out, const struct change *change);
