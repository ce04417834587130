/* A recording as one stream of events in time order, with its gaps. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "trace/event.h"
#include "trace/input.h"
#include "trace/log_grammar.h"

struct lines;

enum source_status {
	SOURCE_EVENT,
	SOURCE_GAP,
	SOURCE_AGAIN, /* a live source has nothing yet */
	SOURCE_END,
	SOURCE_FAILED,
};

/*
 * Asked once for each type, no sooner than its first record is found, and only from next().
 * Events of a type that is turned down are counted in the trace's totals, and no more.
 */
struct selector {
	bool (*select)(void *context, struct event_type *type);
	void *context;
};

extern const struct selector selector_of_none;

/* Opens a source's file again, by the index of its trace. NULL on failure. */
struct reopener {
	struct source *(*open)(const void *context, unsigned index);
	const void *context;
};

/* Readers embed this. */
struct source {
	/* Fills in `event` or `gap`, as the status says. */
	enum source_status (*next)(struct source *source, struct error *error);
	/* Closes its file and frees its buffers; see source_rest(). NULL for a live source. */
	void (*rest)(struct source *source);
	/* Frees the source, its trace and its event types. */
	void (*close)(struct source *source);
	/*
	 * From now on next() writes to this trace in place of its own, so that another thread can
	 * call it; see conveyor.h. NULL if it cannot, or might block.
	 */
	void (*tally_in)(struct source *source, struct trace *tally);
	/* Ends a thread of its own, for which no core is left. May be NULL. */
	void (*end_helper)(struct source *source);
	bool gives_text;

	struct trace trace;
	struct event event;
	struct gap gap;
	struct event *next_event;    /* where a reader with tally_in() puts it: `event` at first */
	uint64_t complete_until;     /* with SOURCE_AGAIN: every earlier event has been given */
	_Atomic uint64_t bytes_done; /* progress; bytes_total is 0 if unknown */
	uint64_t bytes_total;
	struct reopener reopener; /* zeroed until it rests */
};

static inline void source_has_read(struct source *source, uint64_t bytes)
{
	atomic_store_explicit(&source->bytes_done, bytes, memory_order_relaxed);
}

/* Tells the format from the content. "-" is standard input. `path` must outlive the source. */
struct source *source_open(const char *path, struct selector selector, struct error *error);

/* The same, taking an input over. With a grammar, it may also be a log. */
struct source *source_from_input(struct input *input, struct selector selector,
				 const struct log_grammar *logs, struct error *error);

/* One with no events, for a file that cannot be read. `error` says why. */
struct source *source_in_place_of(const char *name, const struct error *error);

/* Keeps what was read before next() failed with `error`. */
void source_give_up(struct source *source, const struct error *error);

/* It gives no more events, but copies of those that it gave can still be shown. */
void source_rest(struct source *source, struct reopener reopener);

/* The readers. Each takes the input over, and closes it on failure too. */
bool dat_recognises(const struct input *input);
struct source *dat_open(struct input *input, struct selector selector, struct error *error);
bool perf_recognises(const struct input *input);
struct source *perf_open(struct input *input, struct selector selector, struct error *error);
struct source *text_open(struct input *input, struct selector selector, struct error *error);
struct source *text_open_lines(struct lines *lines, struct selector selector, struct error *error);
struct source *log_or_text_open(struct input *input, struct selector selector,
				const struct log_grammar *grammar, struct error *error);
