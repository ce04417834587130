/*
 * Samples the rings that one process writes and reads itself, from outside it. That gives their
 * traffic and progress, and the failures that the program does nothing about.
 */
#pragma once

#include "base/map.h"
#include "capture/program/parked.h"
#include "capture/program/writer.h"

/* What the process as a whole has been seen to do with them. */
struct ring_activity {
	uint64_t looked_at, progress_at, posted_at;
	bool has_connections; /* that have had traffic */
	bool has_armed;	      /* a CQ, so that it may sleep until a completion */
	bool leaves_messages; /* unpolled, from one look to the next */
};

/* Zeroed is ready, once the first two are set. */
struct ring_watch {
	int32_t pid;
	bool is_visible; /* in our /proc */

	VECTOR(struct watched_array) arrays;
	struct map qps, cqs;	     /* by device and number; by id */
	VECTOR(struct stray) strays; /* completions whose QP the last look did not know */
	struct ring_activity activity;
	int32_t task; /* through which its memory is read */
	bool has_lost_task;
	bool is_moving;
	bool is_barred, is_barred_told; /* from its memory */
	uint64_t due_at;
	VECTOR(struct buf) requests; /* records that wait to be written */
};

void ring_watch_take_in(struct ring_watch *watch, const struct shared_file *file,
			const struct shared_area *area);

/* Reads the rings, if that is due. What it finds may be of any time up to its return. */
void ring_watch_look(struct ring_watch *watch, bool is_forced);

/* Each of these is for a `now` after the look. */
void ring_watch_write_found(struct ring_watch *watch, struct run_writer *writer, uint64_t now);
void ring_watch_write_traffic(struct ring_watch *watch, struct run_writer *writer, uint64_t now);
void ring_watch_write_outstanding(struct ring_watch *watch, struct run_writer *writer,
				  uint64_t now);

void ring_watch_free(struct ring_watch *watch);
