/* A place in a program, in terms that outlast ASLR, another path and a rebuild. */
#pragma once

#include "job/diff/lexicon.h"
#include "model/core/call_stack.h"

/* Ever looser ways for two places to be alike. */
enum resemblance {
	LIKE_PATH, /* the same functions call each other */
	LIKE_ENDS, /* the innermost function and the program's own are the same */
	LIKE_ANY,
	RESEMBLANCES,
};

struct locus {
	struct call_stack stack; /* has no frames if the recording does not say */
	uint64_t keys[RESEMBLANCES];
	/* Lines, or offsets, from the outermost frame in. A rebuild keeps their order. */
	VECTOR(uint64_t) position;
	uint64_t inner_key; /* of the innermost few functions, which tell what a library makes */
	bool is_nameless;
	bool is_librarys;
};

/* Those of one run. Zeroed is none. */
struct loci {
	struct map by_content;
	struct map by_stack; /* only while the job is there */
};

/* `stack` may be NULL. */
const struct locus *locus_of(struct loci *loci, struct lexicon *lexicon,
			     const struct call_stack *stack);

int locus_compare_positions(const struct locus *a, const struct locus *b);

void loci_free(struct loci *loci);
