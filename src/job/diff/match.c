#include "job/diff/match.h"

enum { UNMATCHED, LIBRARY_SITE };

/* The samples of one name at one place. */
struct spot {
	const char *name;
	const struct locus *locus;
	enum diff_side side;
	uint64_t key; /* of the resemblance in hand */
	uint32_t site;
	bool is_librarys;
};

struct spots {
	struct spot **items;
	size_t count;
};

struct matcher {
	struct match_rules rules;
	VECTOR(struct spot *) open; /* those that are still unmatched */
	uint32_t last_site;
};

static int compare_keys(const struct spot *a, const struct spot *b)
{
	return a->name != b->name ? strcmp(a->name, b->name) : compare_u64(a->key, b->key);
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot *a = *(struct spot *const *)left, *b = *(struct spot *const *)right;
	int order = compare_keys(a, b);

	if (!order)
		order = compare_u64(a->side, b->side);
	if (!order)
		order = locus_compare_positions(a->locus, b->locus);
	return order ? order : compare_u64(a->locus->keys[LIKE_PATH], b->locus->keys[LIKE_PATH]);
}

static void join(struct matcher *matcher, struct spots spots)
{
	bool is_librarys = false;

	matcher->last_site++;
	for (size_t i = 0; i < spots.count; i++)
		is_librarys |= spots.items[i]->locus->is_librarys;
	for (size_t i = 0; i < spots.count; i++) {
		spots.items[i]->is_librarys = is_librarys;
		spots.items[i]->site = is_librarys && matcher->rules.pools_libraries
					       ? LIBRARY_SITE
					       : matcher->last_site;
	}
}

static void join_two(struct matcher *matcher, struct spot *good, struct spot *bad)
{
	join(matcher, (struct spots){ (struct spot *[]){ good, bad }, 2 });
}

/* Counts the positions that both have. With a `matcher`, it joins them too. */
static size_t walk_common(struct matcher *matcher, struct spots good, struct spots bad)
{
	size_t common = 0;

	for (size_t i = 0, k = 0; i < good.count && k < bad.count;) {
		int order = locus_compare_positions(good.items[i]->locus, bad.items[k]->locus);

		if (!order && matcher)
			join_two(matcher, good.items[i], bad.items[k]);
		common += !order;
		i += order <= 0;
		k += order >= 0;
	}
	return common;
}

/* Calls along one path of functions. False if it cannot tell which is which. */
static bool join_one_by_one(struct matcher *matcher, struct spots good, struct spots bad)
{
	/* The lines may have moved, even onto each other, but not past each other. */
	if (good.count == bad.count) {
		for (size_t i = 0; i < good.count; i++)
			join_two(matcher, good.items[i], bad.items[i]);
		return true;
	}
	return walk_common(NULL, good, bad) == min_u64(good.count, bad.count) &&
	       walk_common(matcher, good, bad);
}

static bool are_nameless(struct spots spots)
{
	for (size_t i = 0; i < spots.count; i++)
		if (!spots.items[i]->locus->is_nameless)
			return false;
	return true;
}

static void match_alike(struct matcher *matcher, struct spots alike, enum resemblance resemblance)
{
	struct spots good = { alike.items, 0 };

	while (good.count < alike.count && alike.items[good.count]->side == GOOD)
		good.count++;

	struct spots bad = { alike.items + good.count, alike.count - good.count };

	if (!good.count || !bad.count ||
	    (resemblance == LIKE_PATH && join_one_by_one(matcher, good, bad)))
		return;
	if (resemblance != LIKE_ANY || !matcher->rules.is_strict || are_nameless(good) ||
	    are_nameless(bad))
		join(matcher, alike);
}

static void match_by(struct matcher *matcher, enum resemblance resemblance)
{
	struct spot **open = matcher->open.items;
	size_t count = matcher->open.count;

	for (size_t i = 0; i < count; i++)
		open[i]->key = open[i]->locus->keys[resemblance];
	vector_sort(&matcher->open, compare_spots);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && !compare_keys(open[start], open[end]))
			end++;
		match_alike(matcher, (struct spots){ open + start, end - start }, resemblance);
	}
	matcher->open.count = 0;
	for (size_t i = 0; i < count; i++)
		if (open[i]->site == UNMATCHED)
			open[matcher->open.count++] = open[i];
}

static struct spot *spot_of(struct map *spots, struct matcher *matcher, const struct sample *sample)
{
	struct spot *spot = map_get(spots, (uintptr_t)sample->name, (uintptr_t)sample->at[0]);

	if (!spot) {
		spot = *vector_push(&matcher->open) = xmalloc(sizeof(*spot));
		*spot = (struct spot){ sample->name, sample->at[0], .side = sample->side };
		map_put(spots, (uintptr_t)sample->name, (uintptr_t)sample->at[0], spot);
	}
	return spot;
}

static void adopt_strays(struct matcher *matcher, struct map *spots, struct batch all)
{
	struct map homes = { 0 };

	for_each_sample(sample, all) {
		struct spot *spot = spot_of(spots, matcher, sample);

		if (spot->site != UNMATCHED && spot->locus->is_librarys)
			map_put(&homes, (uintptr_t)spot->name, spot->locus->inner_key, spot);
	}
	for (size_t i = 0; i < matcher->open.count; i++) {
		struct spot *stray = matcher->open.items[i];
		const struct spot *home =
			map_get(&homes, (uintptr_t)stray->name, stray->locus->inner_key);

		if (home) {
			stray->site = home->site;
			stray->is_librarys = home->is_librarys;
		}
	}
	map_free(&homes, NULL);
}

void match_sites(struct sample_list *samples, struct match_rules rules)
{
	struct matcher matcher = { rules, .last_site = LIBRARY_SITE };
	struct batch all = batch_of(samples);
	struct map spots = { 0 };

	for_each_sample(sample, all)
		spot_of(&spots, &matcher, sample);
	for (enum resemblance resemblance = 0; resemblance < RESEMBLANCES; resemblance++)
		match_by(&matcher, resemblance);
	if (rules.adopts_strays)
		adopt_strays(&matcher, &spots, all);
	for (size_t i = 0; i < matcher.open.count; i++)
		if (matcher.open.items[i]->site == UNMATCHED)
			join(&matcher, (struct spots){ &matcher.open.items[i], 1 });
	for_each_sample(sample, all) {
		const struct spot *spot = spot_of(&spots, &matcher, sample);

		sample->site = spot->site;
		sample->is_librarys = spot->is_librarys;
	}
	free(matcher.open.items);
	map_free(&spots, free);
}
