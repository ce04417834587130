/* Under --check-buffers: whether a send's bytes are the same at its completion as at its post. */
#pragma once

#include "verbs/qp.h"

/* Each slice of the message has a hash of its own, to tell where it changed. */
enum { SLICES = 16 };

struct seal {
	bool is_set;
	uint64_t stack;
	uint32_t hashes[SLICES];
};

extern atomic_bool has_seals;

/* For the holder of `posting`: seals the requests that are not yet published. */
void seals_set(struct qp *qp);

/* For the holder of `polling`: checks those up to `index`, which are now known to be done. */
void seals_break(struct qp *qp, uint64_t index);

/* A message has come that may be the answer to them all, so the program may know as much. */
void seals_break_all(struct qp *qp);

/* As a life of the QP ends: writes a change that a receive might have made, since none came. */
void seals_settle(struct qp *qp);
