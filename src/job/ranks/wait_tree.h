/*
 * Who was held up by whom, for a picture of a verdict. A recording shows that a process waits and
 * whom it is connected to, but not which message it wants. So each follower hangs on the peer
 * through which it is nearest to a root.
 */
#pragma once

#include "job/ranks/member.h"

enum wait_kind { WAIT_STALL, WAIT_LATE, WAIT_FALL, WAIT_KIND_COUNT };

/* What a branch hangs on, unless it is the place of an earlier branch. */
enum { HANGS_AS_ROOT = -1, HANGS_ON_UNSEEN = -2, HANGS_LOOSE = -3 };

struct branch {
	const struct member *member;
	int64_t hangs_on;
	uint64_t weight; /* of the tie that it hangs by */
};

/* Zeroed is none. */
struct wait_tree {
	enum rule rule; /* with the blame, that of its finding */
	uint64_t blame;
	bool has_unseen_root;
	const struct member *closes_circle; /* the root waits for it; may be NULL */
	VECTOR(struct branch) branches;	    /* the roots first, then by their distance from one */
};

struct wait_seed {
	enum rule rule;
	const struct member *named;
	const struct crowd *roots;
	bool has_unseen_root;		  /* a process with no recording */
	const struct crowd *followers[4]; /* as many as there are */
	/* The one peer that a follower can hang on, and the weight of a tie. Either may be NULL. */
	const struct member *(*awaited_by)(const struct member *follower);
	uint64_t (*weight)(const struct tie *tie, const void *context);
	bool needs_weight; /* nobody hangs by a tie that has none */
	const void *context;
};

void wait_tree_grow(struct wait_tree *tree, size_t team_size, const struct wait_seed *seed);
