/* Counts and bytes. They vary between good runs, so only a large change counts. */
#include "job/diff/compare.h"

#define MIB (UINT64_C(1) << 20)

/* The kernel works for every user of the host, so a small count there is chance. */
static const uint64_t least_in_kernel[] = { 64, 256 * MIB };

enum measure { COUNTED, BYTES, MEASURES };

static const struct scale {
	enum attribute attributes[MEASURES];
	/* The least change, by the program itself and by a library, whose pools grow in leaps. */
	uint64_t least[MEASURES], least_in_library[MEASURES];
} scales[TOPIC_COUNT] = {
	[TOPIC_QP] = { { ATTRIBUTE_QPS }, { 8 }, { 32 } },
	[TOPIC_REGISTRATION] = { { ATTRIBUTE_REGISTRATIONS, ATTRIBUTE_REGISTERED_BYTES },
				 { 8, MIB },
				 { 16, 256 * MIB } },
	[TOPIC_FLOW] = { { ATTRIBUTE_REQUESTS, ATTRIBUTE_BYTES },
			 { 50, MIB / 4 },
			 { 500, 4 * MIB } },
	[TOPIC_IO] = { { ATTRIBUTE_IOS }, { 64 }, { 64 } },
};

/* What one role did at one site, in each run. */
struct pairing {
	struct batch batch;
	struct batch_sum sums[SIDES];
	double *net; /* the rise of each measure over all that share its work */
};

struct weighing {
	struct diff *diff;
	enum topic topic;
	VECTOR(struct pairing) pairings;
	struct map nets;
};

static double amount_of(const struct pairing *pairing, enum diff_side side, enum measure measure)
{
	return (double)(measure == BYTES ? pairing->sums[side].bytes : pairing->sums[side].count);
}

static void add_pairing(struct weighing *weighing, struct batch batch)
{
	const struct sample *first = batch.first;
	uint32_t pool = first->is_librarys ? 0 : first->site;
	struct pairing *pairing = vector_push(&weighing->pairings);

	*pairing = (struct pairing){ batch,
				     { batch_add_up(batch, GOOD), batch_add_up(batch, BAD) },
				     map_get(&weighing->nets, (uintptr_t)first->name, pool) };
	if (!pairing->net) {
		pairing->net = xcalloc(MEASURES, sizeof(*pairing->net));
		map_put(&weighing->nets, (uintptr_t)first->name, pool, pairing->net);
	}
	for (enum measure measure = 0; measure < MEASURES; measure++)
		pairing->net[measure] +=
			amount_of(pairing, BAD, measure) - amount_of(pairing, GOOD, measure);
}

static bool may_be_too_low(const struct weighing *weighing, enum diff_side side, uint32_t role)
{
	const struct diff_run *run = &weighing->diff->runs[side];

	return ranks_cover(&run->partial, role) ||
	       (weighing->topic == TOPIC_FLOW && ranks_cover(&run->partial_traffic, role));
}

/* The kernel's events may not have been on, and a longer look sees more of anything. */
static const char *excuse_for(const struct diff *diff, enum diff_side side, double more,
			      double less)
{
	const struct diff_run *run = &diff->runs[side], *other = &diff->runs[!side];

	if (run->sorts & SORT_KERNEL && less < 1)
		return "the other run has none, and may not have recorded them";
	/* Lengths of less than a second are all alike. */
	if ((run->is_window || other->is_window) &&
	    !is_far_more(more * (double)max_u64(other->length, NS_PER_S),
			 less * (double)max_u64(run->length, NS_PER_S), 1))
		return "it was also recorded for longer";
	return NULL;
}

/* If so, it says so: the user may know that the recordings are alike. */
static bool is_down_to_recording(const struct weighing *weighing, enum diff_side side,
				 enum measure measure, double more, double less)
{
	const struct attribute_text *text =
		&attribute_texts[scales[weighing->topic].attributes[measure]];
	const char *excuse = excuse_for(weighing->diff, side, more, less);

	if (excuse)
		diff_leave_out(weighing->diff, "%s has far more %s, but %s.",
			       weighing->diff->runs[side].name, attribute_label(text), excuse);
	return excuse;
}

/* Processes with no ranks are added up, and the many that stayed the same would hide the one. */
static bool has_one_with_far_more(const struct weighing *weighing, const struct pairing *pairing,
				  enum diff_side side, double least)
{
	const struct batch_sum *more = &pairing->sums[side], *less = &pairing->sums[!side];

	return weighing->topic == TOPIC_REGISTRATION && pairing->batch.first->role == NO_RANK &&
	       more->samples == less->samples && more->count >= less->count &&
	       is_far_more((double)more->largest->count, (double)less->largest->count, least) &&
	       2 * (more->count - less->count) >= more->largest->count - less->largest->count;
}

static bool has_far_more(const struct weighing *weighing, const struct pairing *pairing,
			 enum diff_side side, enum measure measure)
{
	const struct sample *first = pairing->batch.first;
	const struct scale *scale = &scales[weighing->topic];
	uint64_t least = (first->is_librarys ? scale->least_in_library : scale->least)[measure];
	double more = amount_of(pairing, side, measure), less = amount_of(pairing, !side, measure);
	double net = side == BAD ? pairing->net[measure] : -pairing->net[measure];

	if (least && weighing->diff->runs[side].sorts & SORT_KERNEL && *first->name)
		least = least_in_kernel[measure];

	bool is_large = is_far_more(more, less, (double)least) ||
			(measure == COUNTED &&
			 has_one_with_far_more(weighing, pairing, side, (double)least));

	/* Work that has only gone to another rank, as from a queue of tasks, is the same work. */
	return least && is_large && 2 * net >= more - less &&
	       !may_be_too_low(weighing, !side, first->role) &&
	       !is_down_to_recording(weighing, side, measure, more, less);
}

/* A library has several paths to one call, and lines for each would look the same. */
static uint64_t fold_of(const struct weighing *weighing, const struct sample *sample)
{
	const struct locus *locus = sample->at[0];
	const struct frame *own = call_stack_own_frame(&locus->stack);

	if (weighing->topic != TOPIC_REGISTRATION || !sample->is_librarys || !own)
		return sample->site;
	return hash_bytes((uint64_t[]){ locus->keys[LIKE_ENDS], own->offset },
			  2 * sizeof(uint64_t));
}

static void add_change(const struct weighing *weighing, const struct pairing *pairing,
		       enum diff_side side, enum measure measure)
{
	const struct sample *largest = pairing->sums[side].largest;
	const struct change pattern = { scales[weighing->topic].attributes[measure],
					.subject = largest->name };
	struct change *change = changes_obtain(&weighing->diff->changes, &pattern,
					       fold_of(weighing, largest) * SIDES + side);

	for (enum diff_side each = GOOD; each < SIDES; each++) {
		const struct batch_sum *sum = &pairing->sums[each];

		change->values[each] += measure == BYTES ? sum->bytes : sum->count;
		change->bytes[each] += measure == BYTES ? 0 : sum->bytes;
	}
	change->weight = (double)(change->values[side] - change->values[!side]);
	change_involve(change, largest);
}

static void weigh(const struct weighing *weighing, const struct pairing *pairing)
{
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		for (enum diff_side side = GOOD; side < SIDES; side++) {
			if (has_far_more(weighing, pairing, side, measure)) {
				add_change(weighing, pairing, side, measure);
				return;
			}
		}
	}
}

void compare_amounts(struct diff *diff, enum topic topic)
{
	struct weighing weighing = { diff, .topic = topic };
	struct batch all = batch_of(&diff->samples[topic]);

	for_each_batch(batch, all, SAME_PEER)
		if (is_role_of_both(diff, batch.first->role))
			add_pairing(&weighing, batch);
	for (size_t i = 0; i < weighing.pairings.count; i++)
		weigh(&weighing, &weighing.pairings.items[i]);
	free(weighing.pairings.items);
	map_free(&weighing.nets, free);
}
