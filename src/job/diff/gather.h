/* Reduces a finished job to samples. */
#pragma once

#include "job/diff/diff.h"

struct gathering {
	struct diff *diff;
	enum diff_side side;
	struct diff_run *run;
};

static inline uint32_t rank_or_none(const struct rank_place *place)
{
	return place->has_rank ? place->rank : NO_RANK;
}

static inline const char *gather_text(const struct gathering *gathering, const char *text)
{
	return lexicon_text(&gathering->diff->lexicon, text);
}

static inline const struct locus *gather_locus(const struct gathering *gathering,
					       const struct call_stack *stack)
{
	return locus_of(&gathering->run->loci, &gathering->diff->lexicon, stack);
}

/* It counts one, and is good until the next of its topic. `stack` may be NULL. */
struct sample *gather_sample(const struct gathering *gathering, enum topic topic, const char *name,
			     uint32_t rank, const struct call_stack *stack);

static inline void setup_put(struct setup *setup, enum attribute attribute, bool is_known,
			     uint64_t value)
{
	if (!is_known)
		return;
	setup->known |= UINT64_C(1) << attribute;
	setup->values[attribute] = value;
}

/* A NULL `text` is unknown. */
void setup_put_text(const struct gathering *gathering, struct setup *setup,
		    enum attribute attribute, const char *text);

/* `noun` says what was set up; it is empty where a count of those would say nothing. */
struct sample *gather_setup(const struct gathering *gathering, const char *noun, uint32_t rank,
			    const struct call_stack *stack, const struct setup *setup);

/* Adds them, and NO_RANK for any process that has none. */
void ranks_of_program(struct ranges *ranks, const struct program *program);

/* The parts. Those that take an origin are called for each. */
void gather_findings(const struct gathering *gathering, const struct job *job);
void gather_endings(const struct gathering *gathering, const struct origin *origin);
void gather_host(const struct gathering *gathering, const struct origin *origin);
void gather_sampled_ports(const struct gathering *gathering, const struct job *job);
void gather_qps(const struct gathering *gathering, const struct origin *origin);
void gather_transports(const struct gathering *gathering); /* after all QPs */
void gather_calls(const struct gathering *gathering, const struct origin *origin);
void gather_totals(const struct gathering *gathering, const struct job *job);
