/*
 * Reads the running kernel's events, as whole pages, and passes them to listeners: a file, a ring,
 * a live source. Open it, enable events, add listeners, start, drain until done, and stop.
 */
#pragma once

#include "capture/host/clock.h"
#include "capture/kernel/catalogue.h"
#include "capture/kernel/enable.h"
#include "capture/kernel/owners.h"
#include "capture/kernel/symbols.h"
#include "capture/own/facts.h"
#include "trace/dat/page_builder.h"

/* Listeners embed this. */
struct listener {
	struct page_sink pages;
	/* A task has a new name. May be NULL. */
	void (*task)(struct listener *listener, int32_t pid, const char *name);
	/* Modules have changed the formats, the strings or the symbols. */
	void (*redescribe)(struct listener *listener);
};

struct captured_cpu {
	int fd;			 /* -1 if it has no buffer */
	uint64_t complete_until; /* every earlier event has been passed on */
	struct cpu_stats stats;
	struct cpu_stats before_emptied; /* the kernel then counts from 0 again */
};

struct captured_task {
	int32_t pid;
	char name[16]; /* empty until the kernel tells */
	uint64_t last_seen;
};

struct lasting_fact {
	struct buf record;
	uint64_t time; /* 0 if it is from before the start */
};

/* Others only read it. */
struct capture {
	struct instance *instance; /* NULL once stopped */
	struct page_layout layout;
	/* The last is no real CPU. It holds the facts, so that they need no merging with others. */
	VECTOR(struct captured_cpu) cpus;
	struct catalogue catalogue; /* the facts, then the events that have been on */
	struct switches switches;
	struct buf strings; /* printk_formats; it only grows */
	struct symbols symbols;
	struct owners owners;
	struct map tasks; /* by pid */
	uint64_t opened_at;
	uint64_t events;
	uint64_t lost;

	VECTOR(struct listener *) listeners;
	VECTOR(struct lasting_fact) preamble;
	bool has_started;
	uint64_t last_fact_time;
	uint64_t buffer_size;
	uint64_t events_named; /* how many there were when names were last looked up */
	bool awaits_names;
	uint8_t *batch;
};

/* `buffer_size` is for each CPU; 0 chooses one. */
struct capture *capture_open(uint64_t buffer_size, struct error *error);
void capture_free(struct capture *capture);

/* For an event that has been switched on. */
void capture_add_format(struct capture *capture, const char *system, const char *text);

/* Before the start, a fact joins the preamble. After it, it is an event of that moment. */
void capture_add_fact(struct capture *capture, enum fact_kind kind, const union fact_value *values);

/* One that holds for good, so that a ring keeps it too. False if it was added before. */
bool capture_add_lasting_fact(struct capture *capture, enum fact_kind kind,
			      const union fact_value *values);

/* After the start only. It is dated `time`, or as soon after as the order of events allows. */
void capture_add_fact_at(struct capture *capture, uint64_t time, enum fact_kind kind,
			 const union fact_value *values);

/* Many such facts, in shared pages. No other may be added while it is open. */
struct fact_batch {
	struct broadcast {
		struct page_sink sink;
		struct capture *capture;
	} all;
	struct page_builder builder;
};

void fact_batch_open(struct fact_batch *batch, struct capture *capture, uint64_t time);
void fact_batch_add(struct fact_batch *batch, enum fact_kind kind, const union fact_value *values);
void fact_batch_close(struct fact_batch *batch);

/* Each listener puts this in front of its events, with the lasting facts from up to `until`. */
void capture_put_preamble(const struct capture *capture, uint64_t time, uint64_t until,
			  struct page_sink *sink);

/* After modules came or went, and before the next drain. */
void capture_follow_modules(struct capture *capture);

/* The kernel has thrown away what was in the buffers. */
void capture_note_emptied(struct capture *capture);

/* It is called until capture_stop() returns. */
void capture_listen(struct capture *capture, struct listener *listener);

int capture_start(struct capture *capture, struct error *error);

/* Passes on what the kernel has. `*pause` is how long the next call can wait. */
int capture_drain(struct capture *capture, uint64_t *pause, struct error *error);

/* Looks up the tasks and symbols that were seen. For about once a second. */
void capture_refresh(struct capture *capture);

/* Adds the losses that only the kernel's counters tell of to each CPU's stats. */
void capture_count_refused(struct capture *capture);

/* Over all CPUs. */
uint64_t capture_complete_until(const struct capture *capture);

/* Passes on the rest, and leaves the kernel as it was found. */
int capture_stop(struct capture *capture, struct error *error);
