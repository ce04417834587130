/* The trace.dat that `run` writes: programs' events, and what it has to say about them. */
#pragma once

#include "capture/own/facts.h"
#include "capture/program/namer.h"
#include "capture/program/run_facts.h"

/* Each is a CPU of the file, so that it has an order in time of its own. */
enum lane { LANE_EVENTS, LANE_LOSS, LANE_FRAMES, LANE_ADDRESSES, LANE_COUNT };

/* Others only read it. */
struct run_writer {
	struct dat_writer *dat;
	struct page_builder lanes[LANE_COUNT];
	struct buf record;
	struct namer *namer;
	struct map stacks;
	struct raw_stack *unnamed; /* the first whose names are not written, or NULL */
	uint64_t stacks_named;
	uint64_t events;
	uint64_t lost;	     /* to full buffers */
	uint64_t unrecorded; /* by threads that could have no buffer */
};

/* Leaves what is at `path` alone until dat_writer_publish(). Free it whether this fails or not. */
int run_writer_open(struct run_writer *writer, const char *path, struct error *error);

/* These come in time order. The event's format must have been given to the writer. */
void run_writer_add_event(struct run_writer *writer, uint64_t time, const void *record,
			  size_t size);
void run_writer_add_fact(struct run_writer *writer, uint64_t time, enum fact_kind kind,
			 const union fact_value *values);
void run_writer_add_exit(struct run_writer *writer, uint64_t time, int32_t pid,
			 enum process_end how);
void run_writer_add_traffic(struct run_writer *writer, const struct shared_traffic *qp, int32_t pid,
			    uint64_t time);
void run_writer_add_ring(struct run_writer *writer, uint64_t time, const struct ring_summary *ring);
void run_writer_add_pulse(struct run_writer *writer, uint64_t time,
			  const struct pulse_summary *pulse);
void run_writer_add_rank(struct run_writer *writer, uint64_t time, int32_t pid,
			 const struct placement *place);
/* With a `pid` of -1 it was sent to us. */
void run_writer_add_signal(struct run_writer *writer, uint64_t time, int32_t pid, int signal);

void run_writer_add_unavailable(struct run_writer *writer, const char *what, const char *why);

void run_writer_name_task(struct run_writer *writer, int32_t tid, struct span name);
void run_writer_lose(struct run_writer *writer, uint64_t from, uint64_t to, uint64_t count);
void run_writer_leave_unrecorded(struct run_writer *writer, uint64_t from, uint64_t to,
				 uint64_t count);

/* Takes an ITEM_STACK. Its names follow when they are found. */
void run_writer_add_stack(struct run_writer *writer, uint64_t time, struct span item);
/* Adds the names found so far, and the bare addresses of stacks from before `overdue`. */
void run_writer_add_names(struct run_writer *writer, uint64_t overdue);

/* Makes all so far readable, and last through a crash. */
int run_writer_flush(struct run_writer *writer, uint64_t complete_until, struct error *error);
int run_writer_finish(struct run_writer *writer, struct error *error);
void run_writer_free(struct run_writer *writer);
