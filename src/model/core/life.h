/* What every kind of life has in common, and what findings point at. */
#pragma once

#include "model/core/call_stack.h"
#include "model/core/evidence.h"

enum object_part {
	HAS_KEY = 1 << 0,
	HAS_MR = 1 << 1,
	HAS_MR_POINTER = 1 << 2, /* `mr` is an address, as old kernels name a region */
	HAS_ADDR = 1 << 3,
	HAS_LEN = 1 << 4,
	HAS_QPN = 1 << 5,
	HAS_PID = 1 << 6,
	HAS_XID = 1 << 7,
	HAS_RANK = 1 << 8,
	HAS_NO_RECORDING = 1 << 9, /* so `trace` is only one that tells of it */
};

struct object {
	unsigned has; /* of enum object_part */
	uint32_t key;
	uint32_t qpn;
	uint32_t xid;
	int32_t pid;
	uint32_t rank;
	uint64_t mr;
	uint64_t addr;
	uint64_t len;
	const char *device; /* these may be NULL; see analysis_intern() */
	const char *peer;
	const char *host;	  /* where a log names it; a recording's is its trace's */
	const char *process_name; /* with the cgroup, as /proc had them */
	const char *cgroup;
	const struct trace *trace;
	const struct call_stack *made_at;    /* where its region was registered */
	const struct call_stack *ended_at;   /* where it was deregistered or unmapped */
	const struct call_stack *created_at; /* of any other object */
	const char *call;		     /* that a finding is about, such as "ibv_modify_qp" */
	const struct call_stack *called_at;
};

/* Such as "key 0x1501, mr 17, 4.0 KiB". Not escaped. */
void object_describe(struct buf *out, const struct object *object);

/* Whether it has a number by which `explain` can find it. */
static inline bool object_has_name(const struct object *object)
{
	return object->has & (HAS_KEY | HAS_QPN | HAS_ADDR | HAS_MR | HAS_MR_POINTER);
}

/* The one that says most about where it comes from; may be NULL. */
static inline const struct call_stack *object_stack(const struct object *object)
{
	return object->called_at ? object->called_at
	       : object->made_at ? object->made_at
				 : object->created_at;
}

enum life_end {
	LIFE_OPEN, /* still live when the trace ends */
	LIFE_ENDED,
	LIFE_END_LOST,	   /* it may have ended in a gap */
	LIFE_END_UNTRACED, /* no event marks the end of such a life */
};

struct life {
	const struct life_class *kind;
	enum life_end end;
	bool start_seen;     /* otherwise `start_time` is when it was first met */
	bool is_vouched;     /* its start is unseen, but the kernel said that it exists */
	bool is_kernels;     /* its pid is only the task that happened to run */
	bool is_left_behind; /* open, but its process has ended */
	uint64_t start_time;
	uint64_t last_time;
	const char *family;  /* the driver's word for it, such as "nfs" */
	const char *outcome; /* one static word */
	struct object object;
	struct evidence evidence;
};

/* Joins events of one call chain. Every CPU has an idle task with pid 0. */
static inline uint64_t task_of(const struct event *event)
{
	return (uint32_t)event->pid | (event->pid ? 0 : (uint64_t)(uint32_t)event->cpu << 32);
}

/* In halves: gcc clears a whole one with `rep stos`, which is slow to start. */
static inline void object_clear(struct object *object)
{
	const size_t half = sizeof(*object) / 2;

	memset(object, 0, half);
	memset((char *)object + half, 0, half);
}

/* Keeps the memory of the life before. */
static inline void life_begin(struct life *life, const struct life_class *kind,
			      const struct event *event, bool start_seen)
{
	life->kind = kind;
	life->end = LIFE_OPEN;
	life->start_seen = start_seen;
	life->start_time = life->last_time = event->time;
	object_clear(&life->object);
	life->object.has = event->pid >= 0 ? HAS_PID : 0;
	life->object.pid = event->pid;
	life->object.trace = event->type->trace;
	evidence_clear(&life->evidence);
}

static inline void life_note(struct life *life, const struct event *event, const char *meaning)
{
	life->last_time = event->time;
	evidence_add(&life->evidence, event, meaning);
}
