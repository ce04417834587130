/* Offers shared memory to programs, follows their processes, and moves their events to a file. */
#pragma once

#include "capture/program/writer.h"

struct collector;

/* When to write the live parked records, besides when their process is killed. */
enum dump {
	DUMP_NONE,
	DUMP_NOW,
	DUMP_BEFORE_KILL, /* if they are the same when it comes, they are not written again */
};

struct collector_options {
	uint64_t ring_size; /* it is rounded up */
	bool wants_all, checks_buffers;
};

/* Programs that start after this inherit the way to it. */
struct collector *collector_open(struct run_writer *writer, const struct collector_options *options,
				 struct error *error);

/* Its end is written even if it never emits an event. */
void collector_set_command(struct collector *collector, int32_t pid);

/* Gives the time until which the file is complete. */
uint64_t collector_turn(struct collector *collector, enum dump dump);

/* Whether the next turn should follow at once. */
bool collector_is_busy(const struct collector *collector);

/* The last turn. The command must have ended, and not been waited for. */
void collector_finish(struct collector *collector);
void collector_free(struct collector *collector);
