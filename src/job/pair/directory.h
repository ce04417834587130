/* Finds the QP that an address names, whether or not that QP answers to the sender. */
#pragma once

#include "model/qp/peer.h"

/* Zeroed but for the recordings is ready. It is built when it is first asked. */
struct directory {
	struct origin *const *origins;
	size_t count;
	struct clock_gap (*compare)(const struct origin *ours, const struct origin *theirs);

	bool is_built;
	struct map ports; /* by GID or LID */
	struct map qps;	  /* by number and port */
};

/* The life that `from` would have reached at `time`, or NULL if that is not sure. */
struct qp *directory_find(struct directory *directory, const struct qp *from,
			  const struct qp_address *to, uint64_t time);

/* The DC target that had that address last before `time`, though it may have ended by then. */
struct peer directory_find_target(struct directory *directory, const struct qp *from,
				  const struct qp_address *to, uint64_t time);

void directory_free(struct directory *directory);
