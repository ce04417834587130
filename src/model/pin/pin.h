/* Caches of pinned address ranges, in a driver or in a library. */
#pragma once

#include "base/histogram.h"
#include "base/list.h"
#include "base/map.h"
#include "base/series.h"
#include "model/core/life.h"
#include "model/core/origin.h"

enum pin_stage { PIN_CACHED, PIN_INVALIDATED, PIN_EVICTED };

enum pin_step { PIN_SEARCH, PIN_INSERT, PIN_INVALIDATE, PIN_EVICT, PIN_RELEASE, PIN_REMOVE };

/* What a family's events can be relied on for. */
struct pin_habits {
	const char *family;
	bool insert_searches; /* each insert logs a search of its own */
	bool worker_releases; /* after an invalidation, never the owner */
	bool whole_pages;
};

struct pin_fact {
	const struct event *event;
	const struct pin_habits *habits;
	uint64_t cache; /* 0 if the events do not tell caches apart */
	uint64_t addr;
	uint64_t len;
	/* The cache's reference and the users'. Kernels that lack it trace no release either. */
	bool has_refcount;
	uint32_t refcount;
};

struct pin {
	struct life life;
	enum pin_stage state;
	uint64_t invalidated_at;
	uint32_t refcount; /* at its last event */
	bool has_refcount;
	bool counted; /* in the pinned bytes */

	uint64_t cache;
	uint64_t owner;	      /* its cache if that is known, or else the task that inserted it */
	uint64_t other_owner; /* that it may have instead, after a release that fitted both */
	int32_t last_pid;
	int32_t evictor; /* the task that may be waiting for its release */
	uint32_t twins;	 /* earlier pins of this range that the owner may hold in other caches */
	struct pin *next_alike; /* with this range, and younger */
	struct link in_model;
};

static inline struct pin_state *pin_in(const struct origin *origin)
{
	return origin->state[MODEL_pin];
}

static inline const struct pin *pin_of(const struct life *life)
{
	return container_of(life, const struct pin, life);
}

struct pin_totals {
	uint64_t inserts;
	uint64_t lookups;
	uint64_t invalidations;
	uint64_t evictions;
	uint64_t releases;
	struct gauge bytes; /* of the pins whose insert is in the trace */
	uint64_t live_at_end;
	struct histogram release_delay; /* from the invalidation */
};

static inline struct pin_totals *pin_totals(const struct origin *origin)
{
	return origin->totals[MODEL_pin];
}

struct pin_state {
	struct link all; /* the oldest first */
	size_t count;
	struct map by_range;
	struct map tasks;
	struct map closings; /* by owner */
	struct eviction_count *evictions;
	bool lacks_releases;
};

void pin_step(struct origin *origin, enum pin_step step, const struct pin_fact *fact);

/* The cache, or if that is 0 the one of the event's task, is being closed. */
void pin_cache_closed(struct origin *origin, const struct event *event, uint64_t cache);
