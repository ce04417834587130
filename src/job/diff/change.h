/* The differences that were found. The same one on many ranks or objects is one change. */
#pragma once

#include "job/diff/sample.h"

/* Of each kind; the rest are only counted. */
enum { CHANGES_LISTED = 100 };

struct change {
	enum attribute attribute;
	uint64_t values[SIDES];
	const char *subject; /* such as a refused call; NULL or empty for none */
	const char *noun;    /* what `objects` counts; NULL if that says nothing */
	uint64_t objects;
	struct ranges ranks, peers;
	struct ranges sites;
	const struct locus *locus; /* of the first of those; may be NULL */
	const char *device;	   /* NULL unless all have the same */
	const struct sample *finding;
	uint64_t bytes[SIDES]; /* that went with a count */
	double weight;	       /* among those of its attribute, the heaviest comes first */
	size_t order;
};

/* Zeroed is none. */
struct changes {
	VECTOR(struct change *) list;
	struct map by_fold;
	uint64_t left_out[CHANGE_KIND_COUNT];
};

/* The one that is like `pattern`, values included, and has the same `fold`. */
struct change *changes_obtain(struct changes *changes, const struct change *pattern, uint64_t fold);

/* The change is seen in this sample too. */
void change_involve(struct change *change, const struct sample *sample);

/* Sorts them, the likeliest cause first, and cuts the list. */
void changes_arrange(struct changes *changes);

uint64_t changes_count_left_out(const struct changes *changes);
void changes_free(struct changes *changes);

static inline enum change_kind change_kind(const struct change *change)
{
	return attribute_texts[change->attribute].kind;
}
