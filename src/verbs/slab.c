#include "verbs/slab.h"

#include "tracepoint/runtime.h"
#include "verbs/lock.h"
#include "verbs/notes.h"

enum { SLAB_RECORDS = 1024 };

/* The tally lets `run` stop at the records that were never used. */
static void *take_from(struct slab *slab, void *fresh)
{
	void *place = NULL;

	tables_lock();
	if (!slab->left && fresh) {
		slab->records = fresh;
		slab->left = SLAB_RECORDS;
	}
	if (slab->left) {
		place = slab->records + (SLAB_RECORDS - slab->left--) * slab->record_size;
		rdmatrace_set_tally(slab->records, SLAB_RECORDS - slab->left);
	}
	tables_unlock();
	return place;
}

void *slab_take(struct slab *slab)
{
	void *place = take_from(slab, NULL);

	if (place)
		return place;

	void *fresh = rdmatrace_park(slab->id, slab->record_size, SLAB_RECORDS);

	place = take_from(slab, fresh);
	if (place != fresh)
		rdmatrace_unpark(fresh);
	if (!place)
		note(NOTE_NOT_PARKED);
	return place;
}
