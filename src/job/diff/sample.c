#include "job/diff/sample.h"

static int compare_kin(const struct sample *a, const struct sample *b, enum kinship kinship)
{
	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (kinship >= SAME_SITE && a->site != b->site)
		return compare_u64(a->site, b->site);
	if (kinship >= SAME_ROLE && a->role != b->role)
		return compare_u64(a->role, b->role);
	return kinship >= SAME_PEER ? compare_u64(a->peer_role, b->peer_role) : 0;
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	int order = compare_kin(a, b, SAME_PEER);

	return order ? order : compare_u64(a->order, b->order);
}

void samples_sort(struct sample_list *samples)
{
	vector_sort(&samples->list, compare_samples);
}

struct batch batch_from(struct batch all, struct sample *first, enum kinship kinship)
{
	struct batch kin = { first, first };

	while (kin.end != all.end && !compare_kin(first, kin.end, kinship))
		kin.end++;
	return kin;
}

struct batch_sum batch_add_up(struct batch batch, enum diff_side side)
{
	struct batch_sum sum = { 0 };

	for_each_sample(sample, batch) {
		if (sample->side != side)
			continue;
		sum.samples++;
		sum.count += sample->count;
		sum.bytes += sample->bytes;
		if (!sum.largest || sample->count > sum.largest->count)
			sum.largest = sample;
	}
	return sum;
}
