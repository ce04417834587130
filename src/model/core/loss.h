/* Where one recording has gaps, announced or only suspected. Zeroed is none. */
#pragma once

#include "trace/event.h"

struct findings;
struct origin;

struct stretch {
	uint64_t start, end;
};

static inline uint64_t stretch_overlap(struct stretch a, struct stretch b)
{
	return elapsed(max_u64(a.start, b.start), min_u64(a.end, b.end));
}

struct loss {
	bool blinded;
	uint64_t blind_until; /* the latest end of an announced gap */

	uint64_t gaps;
	uint64_t events; /* as far as the markers say */
	unsigned causes; /* a bit for each enum gap_cause */
	struct stretch extent;
	uint64_t saved_until; /* where a snapshot ends, or a file whose recorder was killed */

	/* Signs of loss that no marker explains, in order and apart. A later marker may. */
	VECTOR(struct stretch) suspected;
};

/* Whether no announced gap reaches `since` or later. */
static inline bool loss_none_since(const struct loss *loss, uint64_t since)
{
	return !loss->blinded || since > loss->blind_until;
}

void loss_announce(struct loss *loss, const struct gap *gap);
void loss_suspect(struct loss *loss, struct stretch stretch);
bool loss_suspected_in(const struct loss *loss, struct stretch stretch);

static inline bool loss_any(const struct loss *loss)
{
	return loss->gaps || loss->suspected.count;
}

/* Says what the recording lacks, if anything, and how to get it. */
void loss_add_notes(const struct origin *origin, struct findings *findings);
