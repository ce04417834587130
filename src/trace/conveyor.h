/*
 * Reads a source ahead on other threads, and hands its events over in batches. The caller sees the
 * same events and gaps, and at each of them the same trace, as if it had asked the source itself.
 */
#pragma once

#include "trace/parcel.h"

/*
 * Takes over from wherever the source stands, on up to `cores` cores with the caller's. NULL if
 * that is too few, if the source cannot be read ahead, or if no thread can be had.
 */
struct conveyor *conveyor_start(struct source *source, unsigned cores);

/* The next batch, which is good until the next call. NULL after the last. */
const struct parcels *conveyor_next(struct conveyor *conveyor);

/* If that comes early, what was read ahead is lost, and the source can only be closed. */
void conveyor_free(struct conveyor *conveyor);
