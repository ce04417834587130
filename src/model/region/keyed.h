/* Regions whose registration is traced and whose end may not be: kept until their key returns. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/core/origin.h"
#include "model/region/region.h"

/* How far a run of page events has come. */
struct page_cursor {
	uint64_t next_index;
	bool whole;	/* no page is missing so far */
	bool finished;	/* no more pages belong to it */
	bool condemned; /* its geometry has been reported once */
};

struct keyed_region {
	struct region use;
	uint64_t identity; /* on its device */
	uint64_t task;	   /* that made it; see task_of() */
	bool counted;
	bool is_outline; /* it gives way if the driver traces the pages of this use */
	struct page_cursor cursor;
	struct link in_model;
};

struct keyed_state {
	struct link all; /* the oldest first */
	size_t count;
	struct map by_identity;
	struct map by_task; /* the last that each task made */
	struct map by_id;
	uint64_t inferred_page_size;
};

static inline struct keyed_state *keyed_in(const struct origin *origin)
{
	return origin->state[MODEL_keyed];
}

struct keyed_name {
	const char *family;
	const char *device; /* interned; NULL if the events name none */
	uint64_t identity;
};

/* Retires the region that had this name, and begins another. */
struct keyed_region *keyed_open(struct origin *origin, struct keyed_name name,
				const struct event *event, bool start_seen);
struct keyed_region *keyed_find(const struct keyed_state *model, const char *device,
				uint64_t identity);
struct keyed_region *keyed_last_of_task(const struct keyed_state *model, const struct event *event);

/* Adds the use to the totals, once its length is known. */
void keyed_count(struct origin *origin, struct keyed_region *region);
void keyed_retire(struct origin *origin, struct keyed_region *region, enum life_end end);

/* If the same task has just traced the pages of this use, the two become one. */
void keyed_absorb(struct origin *origin, struct region *use);

/* The same for a process's region, which this event registers. */
void keyed_absorb_user(struct origin *origin, struct region *use, const struct event *event);

void keyed_deregistered(struct origin *origin, struct keyed_region *region,
			const struct event *event);

/* The core gave an id to the region that this task has just allocated; or destroyed that id. */
void keyed_identify(struct origin *origin, uint32_t id, const struct event *event);
void keyed_destroyed(struct origin *origin, uint32_t id, const struct event *event);

/* Reports bad-geometry, once for each region. `since` is for faults that loss could fake, or 0. */
void keyed_condemn(struct origin *origin, struct keyed_region *region, const struct event *event,
		   uint64_t since, const char *cause, const char *format, ...) PRINTF_LIKE(6, 7);
