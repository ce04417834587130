/* Requests whose event needs a file to be read first. That waits until no lock is held. */
#pragma once

#include "verbs/queue.h"
#include "verbs/regions.h"

struct sighting {
	struct device *device;
	struct request request;
	struct ibv_sge sge;
	struct outcome outcome;
	uint8_t port;		 /* Whose RNR counters it needs, */
	struct shared_loss loss; /* or, for REQUEST_UNMAPPED, what must be confirmed. */
};

/* Only `count` needs to be set, to 0. */
struct deferred {
	size_t count;
	struct sighting items[4];
};

static inline bool deferred_has_room(const struct deferred *deferred)
{
	return deferred->count < ARRAY_SIZE(deferred->items);
}

void deferred_record(const struct deferred *deferred);

/* Keeps errno. */
static inline void deferred_finish(const struct deferred *deferred)
{
	if (unlikely(deferred->count))
		deferred_record(deferred);
}
