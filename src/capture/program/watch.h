/*
 * Follows whether one process makes progress, and writes its state: its pulse, and the traffic of
 * each QP that has had more. Unasked, it does so at doubling intervals, so the file stays small.
 */
#pragma once

#include "capture/program/ring_watch.h"

struct watched_slab {
	struct parked parked;
	VECTOR(uint64_t) written; /* what each record was when it was last written */
};

/* Zeroed is ready, once the first three are set. */
struct watch {
	int32_t pid;
	bool is_visible;      /* in our /proc */
	uint64_t alarm_after; /* without progress; 0 for never */

	const struct shared_pulse *pulse;
	struct parked pulse_memory;
	VECTOR(struct watched_slab) slabs;
	struct ring_watch rings;
	struct pulse_summary last; /* as it was last written */
	uint64_t written_at, began_at, periodic_at;
	uint64_t patience, quiet_at; /* how long a lull is first written after, and next */
	unsigned changes;	     /* between waiting and not, that this lull has had written */
	bool is_in_lull, has_alarmed;
	enum activity last_seen;
	unsigned runnable; /* at how many glances in a row it has wanted the CPU */
	uint64_t cpu_ticks, cpu_read_at;
};

static inline bool watch_wants(const struct shared_area *area)
{
	return area->id >= PARKED_PULSE && area->id <= PARKED_QP_RINGS;
}

void watch_take_in(struct watch *watch, const struct shared_file *file,
		   const struct shared_area *area);

/* Writes what is due. True when the process has just been without progress for `alarm_after`. */
bool watch_look(struct watch *watch, struct run_writer *writer, uint64_t now);

void watch_write(struct watch *watch, struct run_writer *writer, enum pulse_reason reason,
		 uint64_t now);
void watch_free(struct watch *watch);
