/*
 * Attributes that are the same in every good run, so that any change counts. An object is held
 * against those of its site, rank and peer; failing that, of its site and rank; or else of its
 * site.
 */
#include "job/diff/compare.h"

/* An attribute with more values than this among like objects follows no rule. */
enum { MOST_VALUES = 32 };

/* How many objects of a batch have each value of one attribute. */
struct count_by_value {
	struct headcount {
		uint64_t value, of[SIDES];
	} values[MOST_VALUES];
	size_t count;
	uint64_t totals[SIDES];
	bool is_too_varied;
};

struct comparison {
	struct diff *diff;
	enum attribute attribute;
};

static bool has(const struct sample *sample, enum attribute attribute)
{
	return sample->setup->known >> attribute & 1;
}

static size_t place_in(const struct count_by_value *counts, uint64_t value)
{
	size_t at = 0;

	while (at < counts->count && counts->values[at].value != value)
		at++;
	return at;
}

static void count_values(struct count_by_value *counts, struct batch batch,
			 enum attribute attribute)
{
	counts->count = counts->totals[GOOD] = counts->totals[BAD] = 0;
	counts->is_too_varied = false;
	for_each_sample(sample, batch) {
		if (!has(sample, attribute))
			continue;

		uint64_t value = sample->setup->values[attribute];
		size_t at = place_in(counts, value);

		counts->totals[sample->side] += sample->count;
		counts->is_too_varied |= at == MOST_VALUES;
		if (at == MOST_VALUES)
			continue;
		if (at == counts->count)
			counts->values[counts->count++] = (struct headcount){ .value = value };
		counts->values[at].of[sample->side] += sample->count;
	}
}

/* With as many objects in both runs, each has its counterpart. Otherwise only new values tell. */
static uint64_t surplus_of(const struct count_by_value *counts, size_t at, bool is_exact)
{
	const uint64_t *of = counts->values[at].of;

	if (is_exact && counts->totals[GOOD] == counts->totals[BAD])
		return elapsed(of[GOOD], of[BAD]);
	return of[GOOD] ? 0 : of[BAD];
}

/* The good run's value that has lost the most objects. */
static uint64_t former_value(const struct count_by_value *counts)
{
	const struct headcount *best = NULL;

	for (const struct headcount *it = counts->values; it < counts->values + counts->count; it++)
		if (it->of[GOOD] &&
		    (!best || it->of[GOOD] + best->of[BAD] > best->of[GOOD] + it->of[BAD]))
			best = it;
	return best ? best->value : 0;
}

/* Adds those of the batch's bad objects that `counts` does not account for. */
static void judge(const struct comparison *comparison, struct batch batch,
		  const struct count_by_value *counts, bool is_exact)
{
	enum attribute attribute = comparison->attribute;
	uint64_t told[MOST_VALUES] = { 0 };

	if (counts->is_too_varied)
		return;
	for_each_sample(sample, batch) {
		if (sample->side != BAD || !has(sample, attribute))
			continue;

		uint64_t value = sample->setup->values[attribute];
		size_t at = place_in(counts, value);
		struct sample part = *sample;

		part.count = min_u64(sample->count, surplus_of(counts, at, is_exact) - told[at]);
		if (!part.count)
			continue;
		told[at] += part.count;

		struct change *change = changes_obtain(
			&comparison->diff->changes,
			&(struct change){ attribute,
					  { former_value(counts), value },
					  .noun = *sample->name ? sample->name : NULL },
			0);

		change_involve(change, &part);
		/* One rank that was killed says more than the thousand that were then stopped. */
		change->weight = (attribute == ATTRIBUTE_ENDING ? -1 : 1) * (double)change->objects;
	}
}

/* The job had that rank, and nothing says how it was set up. */
static bool is_unrecorded(const struct diff_run *run, uint32_t role)
{
	return role < run->size && !ranges_have(&run->ranks, role);
}

static void compare_role(const struct comparison *comparison, struct batch role,
			 const struct count_by_value *site)
{
	struct count_by_value of_role, of_peer;

	count_values(&of_role, role, comparison->attribute);
	if (!of_role.totals[GOOD]) {
		if (!is_unrecorded(&comparison->diff->runs[GOOD], role.first->role))
			judge(comparison, role, site, false);
		return;
	}
	for_each_batch(peer, role, SAME_PEER) {
		count_values(&of_peer, peer, comparison->attribute);
		judge(comparison, peer, of_peer.totals[GOOD] ? &of_peer : &of_role,
		      of_peer.totals[GOOD]);
	}
}

static bool is_only_shuffled(const struct count_by_value *counts)
{
	for (size_t at = 0; at < counts->count; at++)
		if (surplus_of(counts, at, true))
			return false;
	return !counts->is_too_varied;
}

static void compare_site(const struct comparison *comparison, struct batch site)
{
	struct count_by_value counts;

	count_values(&counts, site, comparison->attribute);
	if (!counts.totals[GOOD] || counts.count == 1 ||
	    (attribute_texts[comparison->attribute].follows_host && is_only_shuffled(&counts)))
		return;
	for_each_batch(role, site, SAME_ROLE)
		compare_role(comparison, role, &counts);
}

void compare_setups(struct diff *diff)
{
	struct batch all = batch_of(&diff->samples[TOPIC_SETUP]);

	for_each_batch(site, all, SAME_SITE) {
		uint64_t known = 0;

		for_each_sample(sample, site)
			known |= sample->setup->known;
		for (enum attribute attribute = 0; (int)attribute < SETUP_ATTRIBUTES; attribute++)
			if (known >> attribute & 1)
				compare_site(&(struct comparison){ diff, attribute }, site);
	}
}
