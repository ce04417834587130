#include "job/diff/change.h"

struct change *changes_obtain(struct changes *changes, const struct change *pattern, uint64_t fold)
{
	const uint64_t parts[] = { pattern->attribute, pattern->values[GOOD], pattern->values[BAD],
				   (uintptr_t)pattern->subject };
	uint64_t hash = hash_bytes(parts, sizeof(parts));
	struct change *change = map_get(&changes->by_fold, hash, fold);

	if (change)
		return change;
	change = xmalloc(sizeof(*change));
	*change = *pattern;
	change->order = changes->list.count;
	map_put(&changes->by_fold, hash, fold, change);
	return *vector_push(&changes->list) = change;
}

void change_involve(struct change *change, const struct sample *sample)
{
	const struct locus *locus = sample->at[attribute_texts[change->attribute].step];

	if (!change->objects) {
		change->locus = locus && locus->stack.frames.count ? locus : sample->at[0];
		change->device = sample->device;
	} else if (change->device != sample->device) {
		change->device = NULL;
	}
	change->objects += sample->count;
	ranges_add(&change->sites, sample->site);
	if (sample->rank != NO_RANK)
		ranges_add(&change->ranks, sample->rank);
	if (sample->peer_role != NO_RANK)
		ranges_add(&change->peers, sample->peer);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = *(struct change *const *)left, *b = *(struct change *const *)right;

	if (a->attribute != b->attribute)
		return compare_u64(a->attribute, b->attribute);
	if (a->weight > b->weight || a->weight < b->weight)
		return a->weight > b->weight ? -1 : 1;
	return compare_u64(a->order, b->order);
}

static void free_change(struct change *change)
{
	ranges_free(&change->ranks);
	ranges_free(&change->peers);
	ranges_free(&change->sites);
	free(change);
}

void changes_arrange(struct changes *changes)
{
	size_t listed[CHANGE_KIND_COUNT] = { 0 }, kept = 0;

	map_free(&changes->by_fold, NULL);
	vector_sort(&changes->list, compare_changes);
	for (size_t i = 0; i < changes->list.count; i++) {
		struct change *change = changes->list.items[i];

		if (listed[change_kind(change)]++ < CHANGES_LISTED) {
			changes->list.items[kept++] = change;
		} else {
			changes->left_out[change_kind(change)]++;
			free_change(change);
		}
	}
	changes->list.count = kept;
}

uint64_t changes_count_left_out(const struct changes *changes)
{
	uint64_t count = 0;

	for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		count += changes->left_out[kind];
	return count;
}

void changes_free(struct changes *changes)
{
	for (size_t i = 0; i < changes->list.count; i++)
		free_change(changes->list.items[i]);
	free(changes->list.items);
	map_free(&changes->by_fold, NULL);
}
