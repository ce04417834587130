/* A bounded copy of the events in an object's life. Zeroed is empty. */
#pragma once

#include "trace/event.h"

/* Past this, the earliest and the latest half are kept. */
enum { EVIDENCE_MAX = 16 };

struct exhibit {
	struct event event;  /* its data follows the struct */
	const char *meaning; /* a few static words: what happened to the object */
};

struct evidence {
	struct buf packed;
	uint32_t count;
	uint32_t omitted; /* from the middle */
};

void evidence_add(struct evidence *evidence, const struct event *event, const char *meaning);
void evidence_append(struct evidence *evidence, const struct evidence *more);
/* The same, for two that are each in the order of time. An event that both have is kept once. */
void evidence_merge(struct evidence *evidence, const struct evidence *more);

/* Keeps the memory for the next life. */
static inline void evidence_clear(struct evidence *evidence)
{
	evidence->packed.length = evidence->count = evidence->omitted = 0;
}

void evidence_free(struct evidence *evidence);

/* Start with *at = 0. The exhibit is good until the evidence changes. */
bool evidence_next(const struct evidence *evidence, size_t *at, struct exhibit *exhibit);
