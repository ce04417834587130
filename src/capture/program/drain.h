/* Reads what programs wrote in shared memory. A program with a stray pointer may have damaged it.
 */
#pragma once

#include "capture/program/counter_map.h"
#include "capture/program/writer.h"
#include "tracepoint/shared.h"

struct thread_ring {
	struct shared_ring *shared;
	uint64_t head, tail;
	uint64_t lost; /* as far as it has been counted */
	struct shared_item next;
};

/* Zeroed is ready, once the first four are set. */
struct drain {
	struct run_writer *writer;
	struct shared_session *session;
	uint64_t ring_size;
	bool takes_ticks;

	struct counter_map counter;
	bool has_format[MAX_EVENT_TYPES];
	VECTOR(struct thread_ring *) queue; /* a heap, by the time of the next item */
	uint64_t lost;			    /* since the file was last told */
	uint64_t latest;		    /* a time that no item can have reached */
	bool is_busy;			    /* a ring was filling up */
};

/* Reads the clock, before the rings are included. */
uint64_t drain_begin(struct drain *drain);

/* Notes how far a ring is filled. It must stay until the next drain_end(). */
void drain_include(struct drain *drain, struct thread_ring *ring);

/* Passes on the included rings' items in time order, up to that time. */
void drain_until(struct drain *drain, uint64_t time);
void drain_end(struct drain *drain);

/* Passes on one record, after its format. */
void drain_record(struct drain *drain, uint64_t time, const void *record, size_t size);

void drain_free(struct drain *drain);
