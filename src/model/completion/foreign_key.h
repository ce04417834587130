/* A kernel server's failed work on a client's key, whose region may be in another recording. */
#pragma once

#include "model/completion/completion.h"

struct foreign_key {
	struct completion_fact fact; /* without its event, which is in `evidence` */
	struct evidence evidence;
	unsigned matches;     /* recordings that had a region with the key then */
	struct region region; /* the first of those: only its object and evidence */
};

struct foreign_key_state {
	VECTOR(struct foreign_key) waiting;
};

static inline struct foreign_key_state *foreign_key_in(const struct origin *origin)
{
	return origin->state[MODEL_foreign_key];
}

/* In place of completion_failed(), for a fact whose object has the key. */
void foreign_key_failed(struct origin *origin, const struct completion_fact *fact);

/* `so_far` is the recording `trace`, read up to the failure. */
void foreign_key_look_in(struct foreign_key *failure, const struct origin *so_far,
			 const struct trace *trace);
