/* The models of every recording that is being read, and their totals. */
#pragma once

#include "model/call/registration.h"
#include "model/connection/connection.h"
#include "model/core/claim.h"
#include "model/core/holder.h"
#include "model/core/loss.h"
#include "model/core/program.h"
#include "model/core/verdict.h"
#include "model/pin/pin.h"
#include "model/qp/request.h"
#include "model/qp/rnr.h"
#include "model/region/buffer.h"
#include "model/region/by_key.h"
#include "model/region/fastreg.h"
#include "model/region/kernel.h"
#include "model/region/region.h"

struct settings {
	uint64_t ignored_rules; /* a bit for each enum rule */
	uint64_t long_exposure;
	uint64_t rnr_stall;
	uint64_t timer_late;
	uint64_t timer_lost; /* the grace period after a deadline */
	uint64_t pin_leak;
	uint64_t pin_thrash; /* evictions of one range */
	uint64_t clock_skew; /* between two hosts' real-time clocks, at most */
	uint64_t page_size;  /* for text, which does not state it; 0 if unknown */
};

extern const struct settings default_settings;

/* How a view follows along. Each call may be NULL. */
struct observer {
	/* Once for each life, when it is over or the trace is. Good only during the call. */
	void (*life)(void *context, const struct life *life);
	void (*gap)(void *context, const struct gap *gap);
	void (*event_done)(void *context, uint64_t time); /* the totals now include it */
	void *context;
};

struct host {
	const char *name; /* NULL if the recording does not say, and then the rest is unknown too */
	const char *boot_id;
	int64_t realtime_offset; /* from the trace's clock */
};

/* One recording. Hosts share no keys, ids or clock, so each has models of its own. */
struct origin {
	struct analysis *analysis;
	struct trace *trace;
	uint64_t now;  /* the time of the event in hand */
	uint32_t seen; /* of enum sight */
	uint64_t rdma_events;
	bool is_of_kernel; /* it names kernel events that were on */
	bool watches_rdma; /* it says that RDMA events were on */
	struct host host;
	struct loss loss;
	VECTOR(struct gap) silences; /* of each CPU, at the end of text with no header */
	struct claims claims;

	struct fastreg_model fastreg;
	struct connection_model connections;
	struct registry registry;
	struct buffer_model buffers;
	struct rnr_model rnr;
	struct pin_model pins;
	struct owned_model owned;
	struct refusal_model refusals;
	struct endpoint_model endpoints;
	struct request_model requests;
	struct holders holders;
	struct program_model program;
};

struct analysis {
	struct settings settings;
	struct observer observer;
	const char *recording_advice;	 /* how to record what the drivers read */
	VECTOR(struct origin *) origins; /* by the index of their trace */
	struct map interned;
	struct map stacks;
	uint64_t claims_made;
	bool is_finished;

	struct region_totals regions;
	struct rnr_totals rnr;
	struct pin_totals pins;
	struct findings findings; /* these two are as of the last analysis_settle() */
	struct verdict verdict;
};

struct analysis *analysis_new(const struct settings *settings, struct observer observer);
struct origin *analysis_add_origin(struct analysis *analysis, struct trace *trace);
void analysis_gap(struct analysis *analysis, const struct gap *gap);

/* Works out the findings so far, those on lives that are still open too. */
void analysis_settle(struct analysis *analysis);

/* Ends every life, and settles. The traces must stay open for as long as findings are read. */
void analysis_finish(struct analysis *analysis);
void analysis_free(struct analysis *analysis);

/* One lasting copy of a name, so that equal names have equal addresses. */
const char *analysis_intern(struct analysis *analysis, struct span name);

static inline void origin_retire(struct origin *origin, const struct life *life)
{
	const struct observer *observer = &origin->analysis->observer;

	if (observer->life)
		observer->life(observer->context, life);
}

/* As against a recording of the kernel, which has no one program and often starts in a gap. */
static inline bool origin_is_of_program(const struct origin *origin)
{
	return !origin->is_of_kernel && (origin->host.name || origin->program.processes);
}

/* The traced kernel's page size as the user or the file gives it, or 0. */
static inline uint64_t origin_stated_page_size(const struct origin *origin)
{
	return origin->analysis->settings.page_size ? origin->analysis->settings.page_size
						    : origin->trace->page_size;
}

/* The same, or as earlier events gave it away. */
static inline uint64_t origin_page_size(const struct origin *origin)
{
	return origin_stated_page_size(origin) ? origin_stated_page_size(origin)
					       : origin->registry.inferred_page_size;
}

/* How far the order of two recordings' events can be trusted: 0 if they share a clock. */
uint64_t origins_skew(const struct origin *a, const struct origin *b);

/* A time on the clock of `from`, as that of `origin` would have it. */
uint64_t origin_time_for(const struct origin *origin, const struct origin *from, uint64_t time);

/* Events must be missing between `since` and now. */
static inline void origin_suspect_loss(struct origin *origin, uint64_t since)
{
	loss_suspect(&origin->loss, (struct stretch){ since, origin->now });
}

/* The totals of all inputs. */
struct input_totals {
	uint64_t events;
	uint64_t rdma_events;
	uint64_t skipped_lines;
	uint64_t lost_events;
	bool lost;
	struct stretch time;
};

struct input_totals analysis_input_totals(const struct analysis *analysis);
