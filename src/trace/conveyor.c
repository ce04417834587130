/*
 * Batches go round a ring. One thread fills them, and the caller takes them in the same order.
 * Text is unpacked in between, by whichever thread would otherwise wait.
 */
#include "trace/conveyor.h"

#include "base/thread.h"

enum {
	RING_SIZE = 8,
	/* Waking a thread costs as much as a good part of a batch, so it is done for several. */
	WORTH_WAKING = RING_SIZE / 2,
	/* The first fills, and can keep no more of the others busy. */
	MOST_THREADS = 3,
};

enum stage { STAGE_PACKED, STAGE_UNPACKING, STAGE_READY };

struct place {
	struct parcels parcels;
	enum stage stage;
	char apart[2 * CACHE_LINE];
};

struct conveyor {
	struct packer packer;
	char apart[2 * CACHE_LINE];
	struct place ring[RING_SIZE];
	pthread_t threads[MOST_THREADS];
	unsigned thread_count;

	pthread_mutex_t lock; /* for the stages, and all below */
	pthread_cond_t has_room, has_packed, has_batches;
	uint64_t filled, done; /* the batches between them are in the ring */
	bool is_filled_up;     /* no more will be */
	bool is_taken;	       /* the caller holds the batch after those that are done */
};

static struct place *place_of(struct conveyor *conveyor, uint64_t batch)
{
	return &conveyor->ring[batch % RING_SIZE];
}

/* Called, and returns, with the lock held. */
static void unpack(struct conveyor *conveyor, struct place *place)
{
	place->stage = STAGE_UNPACKING;
	pthread_mutex_unlock(&conveyor->lock);
	parcels_unpack(&place->parcels);
	pthread_mutex_lock(&conveyor->lock);
	place->stage = STAGE_READY;
	if (place == place_of(conveyor, conveyor->done))
		pthread_cond_signal(&conveyor->has_batches);
}

/* The newest, which the caller is least likely to have to wait for. False if there is none. */
static bool unpack_any(struct conveyor *conveyor)
{
	for (uint64_t batch = conveyor->filled; batch > conveyor->done; batch--) {
		if (place_of(conveyor, batch - 1)->stage == STAGE_PACKED) {
			unpack(conveyor, place_of(conveyor, batch - 1));
			return true;
		}
	}
	return false;
}

static void fill_next(struct conveyor *conveyor)
{
	struct place *place = place_of(conveyor, conveyor->filled);

	pthread_mutex_unlock(&conveyor->lock);
	packer_fill(&conveyor->packer, &place->parcels);
	pthread_mutex_lock(&conveyor->lock);
	place->stage = conveyor->packer.source->gives_text ? STAGE_PACKED : STAGE_READY;
	conveyor->filled++;
	conveyor->is_filled_up |= place->parcels.has_ended;
	if (conveyor->is_filled_up || conveyor->filled - conveyor->done >= WORTH_WAKING)
		pthread_cond_signal(&conveyor->has_batches);
	pthread_cond_broadcast(&conveyor->has_packed);
}

static void *help_to_unpack(void *context)
{
	struct conveyor *conveyor = context;

	pthread_mutex_lock(&conveyor->lock);
	for (;;) {
		if (unpack_any(conveyor))
			continue;
		if (conveyor->is_filled_up)
			break;
		pthread_cond_wait(&conveyor->has_packed, &conveyor->lock);
	}
	pthread_mutex_unlock(&conveyor->lock);
	return NULL;
}

static void *fill(void *context)
{
	struct conveyor *conveyor = context;

	pthread_mutex_lock(&conveyor->lock);
	while (!conveyor->is_filled_up) {
		if (conveyor->filled - conveyor->done < RING_SIZE)
			fill_next(conveyor);
		else if (!unpack_any(conveyor))
			pthread_cond_wait(&conveyor->has_room, &conveyor->lock);
	}
	pthread_mutex_unlock(&conveyor->lock);
	return help_to_unpack(conveyor);
}

struct conveyor *conveyor_start(struct source *source, unsigned cores)
{
	if (cores < 3 && source->end_helper)
		source->end_helper(source);
	if (cores < 2 || !source->tally_in)
		return NULL;

	struct conveyor *conveyor = xcalloc(1, sizeof(*conveyor));
	uint64_t wanted = source->gives_text ? min_u64(cores - 1, MOST_THREADS) : 1;

	pthread_mutex_init(&conveyor->lock, NULL);
	pthread_cond_init(&conveyor->has_room, NULL);
	pthread_cond_init(&conveyor->has_packed, NULL);
	pthread_cond_init(&conveyor->has_batches, NULL);
	packer_start(&conveyor->packer, source);
	while (conveyor->thread_count < wanted &&
	       thread_start(&conveyor->threads[conveyor->thread_count],
			    conveyor->thread_count ? help_to_unpack : fill, conveyor))
		conveyor->thread_count++;
	if (conveyor->thread_count)
		return conveyor;
	conveyor_free(conveyor);
	return NULL;
}

const struct parcels *conveyor_next(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	conveyor->done += conveyor->is_taken;
	conveyor->is_taken = true;
	if (conveyor->filled - conveyor->done <= RING_SIZE - WORTH_WAKING)
		pthread_cond_signal(&conveyor->has_room);

	struct place *place = place_of(conveyor, conveyor->done);

	for (;;) {
		bool is_there = conveyor->filled > conveyor->done;

		if (is_there ? place->stage == STAGE_READY : conveyor->is_filled_up) {
			pthread_mutex_unlock(&conveyor->lock);
			return is_there ? &place->parcels : NULL;
		}
		if (is_there && place->stage == STAGE_PACKED)
			unpack(conveyor, place);
		else if (!unpack_any(conveyor))
			pthread_cond_wait(&conveyor->has_batches, &conveyor->lock);
	}
}

void conveyor_free(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	conveyor->is_filled_up = true;
	pthread_cond_signal(&conveyor->has_room);
	pthread_cond_broadcast(&conveyor->has_packed);
	pthread_mutex_unlock(&conveyor->lock);
	for (unsigned i = 0; i < conveyor->thread_count; i++)
		pthread_join(conveyor->threads[i], NULL);
	packer_stop(&conveyor->packer);
	for (size_t i = 0; i < RING_SIZE; i++)
		parcels_free(&conveyor->ring[i].parcels);
	pthread_cond_destroy(&conveyor->has_room);
	pthread_cond_destroy(&conveyor->has_packed);
	pthread_cond_destroy(&conveyor->has_batches);
	pthread_mutex_destroy(&conveyor->lock);
	free(conveyor);
}
