/* One use of a memory region, whoever registered it, and the totals over all of them. */
#pragma once

#include "base/histogram.h"
#include "model/core/origin.h"
#include "model/region/geometry.h"
#include "schema/enums.h"

/* How the peer's access came to an end. */
enum ending {
	ENDING_NONE,
	ENDING_REMOTE,
	ENDING_LOCAL,
	ENDING_NEVER_REGISTERED,
	ENDING_TEARDOWN,
	ENDING_UNSEEN, /* unmapped, and no event says how it was invalidated */
	ENDING_DEREGISTERED,
	ENDING_EXIT, /* its process ended without deregistering it */
	ENDING_COUNT,
};

const char *ending_name(enum ending ending);
/* Such as "invalidated remotely". Not for ENDING_NONE. */
const char *ending_words(enum ending ending);

enum region_type { REGION_FAST_REG, REGION_USER, REGION_DMA, REGION_FMR, REGION_OTHER };

const char *region_type_name(enum region_type type);

const char *memory_kind_name(enum memory_kind kind);

struct region {
	struct life life;
	enum region_type type;
	bool endless;	  /* as a rule nothing marks its end, so it is left out of the live bytes */
	bool permanent;	  /* meant to last as long as its connection, as the NFS write pad is */
	bool key_may_lag; /* the low byte may be that of the use before */
	bool has_pd;
	uint32_t pd;
	uint64_t user_address; /* where the owner sees it; 0 if unknown. The object has the iova */
	struct holder *holder; /* while it counts as live there */
	struct geometry *geometry; /* may be NULL */
	bool has_access;	   /* and with it the lkey and the kind of memory */
	uint32_t access;
	uint32_t lkey;
	enum memory_kind memory;
	uint64_t pinned;	    /* in whole pages; 0 if unknown */
	uint64_t registration_took; /* 0 if unknown */
	enum ending ending;
	/* Each is 0 until it is seen. */
	uint64_t exposed_at;
	uint64_t invalidating_at;
	uint64_t invalid_at;
};

extern const struct life_class region_class;

static inline const struct region *region_of(const struct life *life)
{
	return container_of(life, const struct region, life);
}

/* How long the peer could use the key, where both ends of that were seen. */
static inline bool region_exposure(const struct region *region, uint64_t *ns)
{
	*ns = elapsed(region->exposed_at, region->invalid_at);
	return region->exposed_at && region->invalid_at;
}

enum { LONGEST_KEPT = 5 };

struct long_life {
	struct object object;
	uint64_t start_time;
	uint64_t duration;
	const char *outcome;
};

struct region_totals {
	uint64_t uses; /* whose start is in the trace, as with the bytes */
	uint64_t bytes;
	struct gauge live_bytes;
	uint64_t live_at_end;
	uint64_t begun_earlier;
	uint64_t endless;
	uint64_t buffers; /* requests, for regions and for queues */
	uint64_t endings[ENDING_COUNT];
	struct histogram exposure;
	struct histogram invalidation; /* local: from posting to completion */
	struct histogram registration; /* how long the call took */
	struct long_life longest[LONGEST_KEPT];
	size_t longest_count;

	struct {
		uint64_t allocated;
		uint64_t freed;
		uint64_t refills;
		uint64_t waits; /* for a free region */
	} pool;
};

static inline struct region_totals *region_totals(const struct origin *origin)
{
	return origin->totals[MODEL_region];
}

void region_add_totals(void *sum, const void *other);

/* Call it once `life` has begun and has its length. */
void region_count_start(struct origin *origin, struct region *region);

/* For an endless use, or one whose start is unseen, that turns out to be another. */
void region_uncount(struct origin *origin, struct region *region);

/* For a length that turns out to be other than the one that was counted. */
void region_correct_length(struct origin *origin, struct region *region, uint64_t length);

/* Counts the use, whose `life.end` is set, and hands it to the observer. */
void region_retire(struct origin *origin, struct region *region);
