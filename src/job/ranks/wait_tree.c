#include "job/ranks/wait_tree.h"

/* A follower's tie, in the list of those that end at one peer. */
struct approach {
	const struct member *follower;
	const struct tie *tie;
	size_t next; /* from 1 */
};

struct growth {
	struct wait_tree *tree;
	const struct wait_seed *seed;
	VECTOR(struct approach) approaches;
	/* By index in the team, and then one for all that have no recording. Both count from 1. */
	size_t *first_approach, *branch_of;
	size_t unseen;
};

/* Backwards, so that each list comes out in the order of the ranks. */
static void add_approaches(struct growth *growth, const struct crowd *crowd)
{
	const struct wait_seed *seed = growth->seed;

	for (size_t i = crowd->count; i--;) {
		const struct member *follower = crowd->items[i];
		const struct member *awaited = seed->awaited_by ? seed->awaited_by(follower) : NULL;

		for (size_t k = 0; k < follower->ties.count; k++) {
			const struct tie *tie = &follower->ties.items[k];
			size_t *first = &growth->first_approach[tie->peer ? tie->peer->index
									  : growth->unseen];

			if ((seed->awaited_by && (!awaited || tie->peer != awaited)) ||
			    (seed->needs_weight && !seed->weight(tie, seed->context)))
				continue;
			*vector_push(&growth->approaches) =
				(struct approach){ follower, tie, *first };
			*first = growth->approaches.count;
		}
	}
}

static struct branch *hang(struct growth *growth, const struct member *member, int64_t on)
{
	size_t *place = &growth->branch_of[member->index];

	if (!*place) {
		*vector_push(&growth->tree->branches) = (struct branch){ member, on, 0 };
		*place = growth->tree->branches.count;
	}
	return &growth->tree->branches.items[*place - 1];
}

static void hang_all(struct growth *growth, const struct crowd *crowd, int64_t on)
{
	for (size_t i = 0; i < crowd->count; i++)
		hang(growth, crowd->items[i], on);
}

static void hang_approaches(struct growth *growth, size_t peer, int64_t on)
{
	const struct wait_seed *seed = growth->seed;

	for (size_t at = growth->first_approach[peer]; at && at <= growth->approaches.count;) {
		const struct approach *approach = &growth->approaches.items[at - 1];
		struct branch *branch = hang(growth, approach->follower, on);

		if (branch->hangs_on == on && seed->weight)
			branch->weight += seed->weight(approach->tie, seed->context);
		at = approach->next;
	}
}

void wait_tree_grow(struct wait_tree *tree, size_t team_size, const struct wait_seed *seed)
{
	struct growth growth = { .tree = tree,
				 .seed = seed,
				 .first_approach = xcalloc(team_size + 1, sizeof(size_t)),
				 .branch_of = xcalloc(team_size, sizeof(size_t)),
				 .unseen = team_size };
	size_t crowds = 0;

	*tree = (struct wait_tree){ .rule = seed->rule,
				    .blame = process_identity(seed->named->process),
				    .has_unseen_root = seed->has_unseen_root };
	while (crowds < ARRAY_SIZE(seed->followers) && seed->followers[crowds])
		crowds++;
	for (size_t i = crowds; i--;)
		add_approaches(&growth, seed->followers[i]);
	hang_all(&growth, seed->roots, HANGS_AS_ROOT);
	if (seed->has_unseen_root)
		hang_approaches(&growth, growth.unseen, HANGS_ON_UNSEEN);
	for (size_t i = 0; i < tree->branches.count; i++)
		hang_approaches(&growth, tree->branches.items[i].member->index, (int64_t)i);
	for (size_t i = 0; i < crowds; i++)
		hang_all(&growth, seed->followers[i], HANGS_LOOSE);
	free(growth.approaches.items);
	free(growth.first_approach);
	free(growth.branch_of);
}
