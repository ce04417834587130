/* The trace.dat that `run` writes: programs' events, and what it has to say about them. */
#pragma once

#include "capture/facts.h"
#include "capture/run_facts.h"

/* Each is a CPU of the file, so that it has an order in time of its own. */
enum lane { LANE_EVENTS, LANE_LOSS, LANE_FRAMES, LANE_COUNT };

struct waiting_frame {
	uint64_t time, stack, offset;
	struct module *module;
};

/* Others only read it. */
struct journal {
	struct dat_writer *writer;
	struct page_builder lanes[LANE_COUNT];
	struct buf record;
	struct modules modules;
	struct map stacks;
	VECTOR(struct waiting_frame) waiting;
	uint64_t events, lost;
};

/* Leaves what is at `path` alone until dat_writer_publish(). Free it whether this fails or not. */
int journal_open(struct journal *journal, const char *path, struct error *error);

/* These come in time order. The event's format must have been given to the writer. */
void journal_add_event(struct journal *journal, uint64_t time, const void *record, size_t size);
void journal_add_exit(struct journal *journal, uint64_t time, int32_t pid, enum exit_kind how);
void journal_add_unavailable(struct journal *journal, const char *what, const char *why);

void journal_name_task(struct journal *journal, int32_t tid, struct span name);
void journal_lose(struct journal *journal, uint64_t from, uint64_t to, uint64_t count);

/* Takes an ITEM_STACK. Reading debug information is slow, so that waits for the second. */
void journal_add_stack(struct journal *journal, uint64_t time, struct span item);
void journal_resolve_stacks(struct journal *journal);

/* Makes all so far readable, and last through a crash. */
int journal_flush(struct journal *journal, uint64_t complete_until, struct error *error);
int journal_finish(struct journal *journal, struct error *error);
void journal_free(struct journal *journal);
