/* One process of a job: how it ended, and whom it is connected to. */
#pragma once

#include "job/clock/clock.h"
#include "model/qp/qp.h"

enum outcome {
	STILL_RUNNING,
	CUT_OFF, /* its recording is, so its end is unknown */
	ENDED_WELL,
	WAS_STOPPED, /* it ended when it was told to, with whatever status */
	HAS_FAILED,
};

/* One life of a connection to another process. */
struct tie {
	struct qp *qp;
	struct member *peer; /* NULL if it is not in the recordings */
	bool is_slow;	     /* slow-peer counts it */
};

/* Its times are on its own clock. */
struct member {
	struct process *process;
	struct origin *origin;
	const struct rank_place *place;
	const struct fate *fate;
	enum outcome outcome;
	uint64_t down_at;   /* it was told to stop, or died; 0 if neither */
	uint64_t up_until;  /* it is known to have done neither before this */
	uint64_t due_by;    /* with no end in it, its recording would have had more by then */
	uint64_t qps_until; /* when its last QP ended; UINT64_MAX while one lives */
	VECTOR(struct tie) ties;
	size_t index; /* in its team */
};

void member_init(struct member *member, struct process *process);

/* A time of another's, on its clock. */
static inline uint64_t member_time(const struct member *member, const struct member *other,
				   uint64_t time)
{
	return their_time(clock_compare(other->origin, member->origin), time);
}

static inline uint64_t member_skew(const struct member *a, const struct member *b)
{
	return clock_compare(a->origin, b->origin).skew;
}

/* Whether it has only ever answered, so that waiting is its normal state. */
bool member_serves(const struct member *member);

/* Whether an error about it, or a request of its own that failed, falls within `time`. */
bool member_has_fault_in(const struct member *member, struct stretch time);

struct object member_object(const struct member *member);

/* Such as "rank 2 (process 7 on node3)", or "process 7". */
void member_describe(struct buf *out, const struct member *member);

/* Such as "killed by SIGKILL (signal 9)" or "still running". `out` must be empty. */
void member_describe_ending(struct buf *out, const struct member *member);

/* Zeroed where the QP has had none. */
const struct traffic *traffic_or_none(const struct qp *qp);

/* Some members, to be named together. Zeroed is none. */
struct crowd {
	VECTOR(const struct member *);
	struct ranges ranks;
	uint64_t without_rank;
};

void crowd_add(struct crowd *crowd, const struct member *member);

/* Such as "ranks 0-1, 3", "3 processes" or, for one, as member_describe(). */
void crowd_describe(struct buf *out, const struct crowd *crowd);

/* Makes a capital of what was added from `start` on. */
void begin_sentence(struct buf *out, size_t start);

/* " " unless `out` is empty, and the crowd with a capital. */
void crowd_begin_sentence(struct buf *out, const struct crowd *crowd);

static inline const char *crowd_verb(const struct crowd *crowd, const char *one, const char *many)
{
	return crowd->count == 1 ? one : many;
}

static inline void crowd_free(struct crowd *crowd)
{
	ranges_free(&crowd->ranks);
	free(crowd->items);
}
