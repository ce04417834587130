/* Offers shared memory to programs, follows their processes, and moves their events to a file. */
#pragma once

#include "capture/program/writer.h"

struct collector;

/* When to write the live parked records, besides when their process is killed. */
enum dump {
	DUMP_NONE,
	DUMP_NOW,
	DUMP_ALARM,	  /* as nothing has progressed for `hang_after` */
	DUMP_BEFORE_KILL, /* if they are the same when it comes, they are not written again */
};

struct collector_options {
	uint64_t ring_size; /* it is rounded up */
	bool wants_all, checks_buffers;
	uint64_t hang_after; /* 0 for never */
};

/* Programs that start after this inherit the way to it. */
struct collector *collector_open(struct run_writer *writer, const struct collector_options *options,
				 struct error *error);

/* Its end is written even if it never emits an event. */
void collector_set_command(struct collector *collector, int32_t pid);

/* Gives the time until which the file is complete. */
uint64_t collector_turn(struct collector *collector, enum dump dump);

/* After SIGCONT. */
void collector_resume(const struct collector *collector);

/* Once for each time that a process has been without progress for `hang_after`: its pid, or 0. */
int32_t collector_take_alarm(struct collector *collector);

/* As it was last written; NULL if the process has gone. */
const struct pulse_summary *collector_pulse(const struct collector *collector, int32_t pid);

struct shared_desk *collector_desk(const struct collector *collector);

/* How long the next turn can wait, unless the bell's descriptor becomes readable. */
uint64_t collector_pause(const struct collector *collector);
int collector_bell(const struct collector *collector);

/* The last turn. The command must have ended, and not been waited for. */
void collector_finish(struct collector *collector);
void collector_free(struct collector *collector);
