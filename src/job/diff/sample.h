/* One thing that one of the runs did, with the role by which it is matched. */
#pragma once

#include "base/ranges.h"
#include "job/diff/attribute.h"
#include "job/diff/locus.h"
#include "model/core/rules.h"

#define NO_RANK UINT32_MAX

enum diff_side { GOOD, BAD, SIDES };

enum topic {
	TOPIC_FINDING,
	TOPIC_REFUSAL,
	TOPIC_SETUP,
	TOPIC_QP,
	TOPIC_REGISTRATION,
	TOPIC_FLOW,
	TOPIC_IO,
	TOPIC_TIMING,
	TOPIC_COUNT,
};

/* Those from here on are counts and times. */
enum { SETUP_ATTRIBUTES = ATTRIBUTE_QPS };

_Static_assert(SETUP_ATTRIBUTES <= 64, "a set of attributes is a word");

/* How one object was set up. What the recording does not say is left out of `known`. */
struct setup {
	uint64_t known;
	uint64_t values[SETUP_ATTRIBUTES];
};

/* Of durations. */
struct spread {
	uint64_t count, low, median, high;
};

/* Its pointers lead into the lexicon, or the run's loci. */
struct sample {
	const char *name; /* only samples of one name are compared; may be empty */
	enum diff_side side;
	uint32_t order;
	uint32_t rank, peer;
	const struct locus *at[STEP_COUNT]; /* the first is never NULL */
	const char *device;		    /* only to be shown; may be NULL */
	bool is_spare;			    /* a device or a port that no QP is on */
	uint64_t count, bytes;

	/* These come of the matching. Samples of both runs that have them in common are alike. */
	uint32_t site, role, peer_role;
	bool is_librarys;

	union {
		const struct setup *setup;
		struct {
			enum rule rule;
			enum level level;
			const char *message;
			const struct range *ranks;
			size_t range_count;
		} finding;
		struct {
			const struct latencies *latencies; /* may be NULL */
			uint64_t messages, span;
			bool lacks_peer; /* it is connected, but to no rank that was recorded */
		} flow;
		struct {
			enum attribute attribute;
			const struct spread *spread;
		} timing;
	};
};

struct sample_list {
	VECTOR(struct sample) list;
};

/* Some of them, in a row. */
struct batch {
	struct sample *first, *end;
};

/* How much the samples of a batch have in common. Each includes those before it. */
enum kinship { SAME_NAME, SAME_SITE, SAME_ROLE, SAME_PEER };

static inline struct batch batch_of(const struct sample_list *samples)
{
	struct sample *first = samples->list.items;

	return (struct batch){ first, first ? first + samples->list.count : NULL };
}

/* So that kin are together. */
void samples_sort(struct sample_list *samples);

/* The kin that begin at `first`. They are none at the end of `all`. */
struct batch batch_from(struct batch all, struct sample *first, enum kinship kinship);

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare a variable. */
#define for_each_batch(part, all, kinship)                                                      \
	for (struct batch part = batch_from(all, (all).first, kinship); part.first != part.end; \
	     part = batch_from(all, part.end, kinship))
#define for_each_sample(at, batch) for (struct sample *at = (batch).first; at != (batch).end; at++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct batch_sum {
	uint64_t samples, count, bytes;
	const struct sample *largest; /* NULL if that run has none */
};

struct batch_sum batch_add_up(struct batch batch, enum diff_side side);
