/* Regions that a kernel client keeps in a pool and registers anew for each call. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/core/origin.h"
#include "model/region/fastreg_table.h"
#include "model/region/region.h"
#include "model/region/shelf.h"

/* How an event names a region. */
struct mr_name {
	enum { MR_BY_KEY_ALONE, MR_BY_ID, MR_BY_POINTER } by;
	uint64_t id; /* ids are per device, so two regions may share one */
};

/* What the peer is told. The key's low byte changes with each use. */
struct mr_window {
	uint32_t key;
	uint32_t length;
	uint64_t offset;
};

struct mr_fact {
	const struct event *event;
	const char *family;
	struct mr_name name;
	struct mr_window window;
	uint64_t call;		  /* the request that owns the use; 0 if unknown */
	bool window_may_be_stale; /* it may be that of the use before */
	bool offset_has_xid;	  /* in its top half */
	bool permanent;		  /* meant to last as long as the connection */
	bool inside_reply;	  /* the task is still handling a reply */
};

enum call_news { CALL_ANSWERED, CALL_ABANDONED, CALL_NOT_BUILT, CALL_NOT_POSTED };

struct mr {
	struct region use; /* the open one, or else the last */
	enum mr_state state;
	struct mr_name name;
	struct mr_window window;
	bool window_certain;
	bool posted;
	uint64_t answered; /* when; 0 until then */
	bool given_up;	   /* its call was, by a signal or a timeout */
	bool last_in_chain;
	int32_t last_cpu;
	uint64_t last_call; /* its top half is the client */
	uint64_t broken_at; /* when it failed or was discarded, which shuts the peer out; or 0 */

	struct {
		struct mr_window window; /* zeroed if unknown */
		uint64_t last_time;
		bool unmapped;
	} before; /* the use before `use` */

	struct call *call;
	struct link in_call;
	struct shelf_item in_model;
	struct mr *twin;   /* the next with this id */
	bool owns_key;	   /* by_key leads to it */
	bool rejoins_call; /* once it is unpacked */
};

enum { RECENT_NAMES = 256 };

struct fastreg_state {
	struct link all; /* those used longest ago first */
	struct shelf shelf;
	struct map by_name;
	struct mr *recent[RECENT_NAMES]; /* values of by_name, by their id's low bits; or NULL */
	struct map by_key;		 /* without its low byte; the latest, where devices clash */
	struct map calls;
	struct call *spare_calls;
	bool maps_are_current; /* a map's window has been borne out */
	uint64_t unanchored;   /* uses whose posting was not traced */
};

static inline struct fastreg_state *fastreg_in(const struct origin *origin)
{
	return origin->state[MODEL_fastreg];
}

/* Steps that carry a window: all but STEP_INVALIDATED, STEP_WITHDRAW and STEP_BREAK. */
void fastreg_step(struct origin *origin, enum mr_step step, const struct mr_fact *fact);

/* The window went into a call. If the fact names the region, this may be the start of the use. */
void fastreg_advertised(struct origin *origin, const struct mr_fact *fact);

/* STEP_INVALIDATED or STEP_BREAK, from an event with no window. The region, if only one fits. */
const struct mr *fastreg_named_step(struct origin *origin, enum mr_step step, struct mr_name name,
				    const struct event *event, const char *meaning);

void fastreg_call(struct origin *origin, uint64_t call, enum call_news news,
		  const struct event *event);
void fastreg_destroyed(struct origin *origin, struct mr_name name, const struct event *event);

/* The region whose open or last use has this key, or NULL. */
const struct mr *fastreg_find_key(struct fastreg_state *model, uint32_t key);
