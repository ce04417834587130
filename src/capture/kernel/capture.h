/*
 * Reads the running kernel's events, as whole pages, and passes them to listeners: a file, a ring,
 * a live source. Open it, enable events, add listeners, start, drain until done, and stop.
 */
#pragma once

#include "capture/host/clock.h"
#include "capture/kernel/owners.h"
#include "capture/kernel/symbols.h"
#include "capture/own/facts.h"
#include "trace/dat/encode.h"
#include "trace/dat/page_builder.h"

/* Listeners embed this. */
struct listener {
	struct page_sink pages;
	/* A task has a new name. May be NULL. */
	void (*task)(struct listener *listener, int32_t pid, const char *name);
};

struct captured_cpu {
	int fd;			 /* -1 if it has no buffer */
	uint64_t complete_until; /* every earlier event has been passed on */
	struct cpu_stats stats;
};

struct captured_task {
	int32_t pid;
	char name[16]; /* empty until the kernel tells */
	uint64_t last_seen;
};

/* Others only read it. */
struct capture {
	struct instance *instance; /* NULL once stopped */
	struct page_layout layout;
	/* The last is no real CPU. It holds the facts, so that they need no merging with others. */
	VECTOR(struct captured_cpu) cpus;
	VECTOR(struct stored_format) formats; /* of the facts, then of the events that are on */
	char *strings;			      /* printk_formats; may be NULL */
	struct symbols symbols;
	struct owners owners;
	struct map tasks; /* by pid */
	uint64_t opened_at;
	uint64_t events;
	uint64_t lost;

	VECTOR(struct listener *) listeners;
	VECTOR(struct buf) preamble;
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

/* enable.c. The first two take shell patterns. */
typedef void event_visitor(void *context, const char *system, const char *name);
size_t capture_find_events(struct capture *capture, const char *system, const char *name,
			   event_visitor *visit, void *context);
bool capture_has_event(struct capture *capture, const char *system, const char *name);
bool capture_is_enabled(const struct capture *capture, const char *system, const char *name);

/* Also for a probe, once it is defined. The first gives 0 or an errno value. */
int capture_enable(struct capture *capture, const char *system, const char *name);
/* Keeps only the events whose field holds that function, if the kernel can tell. */
void capture_filter_function(struct capture *capture, const char *system, const char *name,
			     const char *field, const char *function);

/* Before the start, a fact joins the preamble. After it, it is an event of that moment. */
void capture_add_fact(struct capture *capture, enum fact_kind kind, const union fact_value *values);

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

/* Each listener puts this in front of its events. */
void capture_put_preamble(const struct capture *capture, uint64_t time, struct page_sink *sink);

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
