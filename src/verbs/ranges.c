#include "verbs/ranges.h"

static uint64_t priority(const struct range *range)
{
	uint64_t mixed = (uintptr_t)range * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static int side_for(const struct range *root, const struct range *range)
{
	return range->start != root->start ? range->start > root->start
					   : (uintptr_t)range > (uintptr_t)root;
}

static struct range *refresh(struct range *range)
{
	range->last_end = range->end;
	for (int side = 0; side < 2; side++)
		if (range->child[side] && range->child[side]->last_end > range->last_end)
			range->last_end = range->child[side]->last_end;
	return range;
}

struct range *ranges_add(struct range *root, struct range *range)
{
	if (!root) {
		range->child[0] = range->child[1] = NULL;
		return refresh(range);
	}
	int side = side_for(root, range);
	struct range *child = root->child[side] = ranges_add(root->child[side], range);
	if (priority(child) <= priority(root))
		return refresh(root);
	root->child[side] = child->child[!side];
	child->child[!side] = refresh(root);
	return refresh(child);
}

static struct range *join(struct range *low, struct range *high)
{
	if (!low || !high)
		return low ? low : high;
	if (priority(low) > priority(high)) {
		low->child[1] = join(low->child[1], high);
		return refresh(low);
	}
	high->child[0] = join(low, high->child[0]);
	return refresh(high);
}

struct range *ranges_remove(struct range *root, struct range *range)
{
	if (!root)
		return NULL;
	if (root == range)
		return join(root->child[0], root->child[1]);
	int side = side_for(root, range);
	root->child[side] = ranges_remove(root->child[side], range);
	return refresh(root);
}

struct range *ranges_first(struct range *root, uintptr_t start, uintptr_t end)
{
	while (root) {
		if (root->child[0] && root->child[0]->last_end > start)
			root = root->child[0];
		else if (root->end > start)
			return root->start < end ? root : NULL;
		else
			root = root->child[1];
	}
	return NULL;
}

void ranges_visit(struct range *root, uintptr_t start, uintptr_t end,
		  void (*visit)(struct range *overlapping, void *argument), void *argument)
{
	for (; root && root->last_end > start; root = root->child[1]) {
		ranges_visit(root->child[0], start, end, visit, argument);
		if (root->start >= end)
			return;
		if (root->end > start)
			visit(root, argument);
	}
}
