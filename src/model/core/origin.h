/* One recording, and its models. Hosts share no keys, ids or clock, so each has its own. */
#pragma once

#include "base/read_limits.h"
#include "model/core/analysis.h"
#include "model/core/claim.h"
#include "model/core/clock_gap.h"
#include "model/core/holder.h"
#include "model/core/level_log.h"
#include "model/core/page_size.h"
#include "model/core/program.h"

struct host {
	const char *name; /* NULL if the recording does not say, and then the rest is unknown too */
	const char *boot_id;
	int64_t realtime_offset; /* from the trace's clock */
	/* What messages have shown of its clock, against that of one boot. */
	struct {
		const char *boot_id; /* NULL if they showed nothing */
		uint64_t offset;     /* from our clock; it may wrap around */
		uint64_t error;
	} fit;
};

struct origin {
	struct analysis *analysis;
	struct trace *trace;
	uint64_t now;  /* the time of the event in hand */
	uint32_t seen; /* of enum sight */
	uint32_t
		filtered; /* sights that an event does not give, since only its failures are kept */
	void *state[MODEL_COUNT];
	void **totals; /* the analysis's, as is the observer */
	const struct observer *observer;
	const struct read_limits *limits; /* NULL for none, as in a live capture */
	bool is_past_limit;		  /* whoever set the limits then stops reading */
	enum read_limit limit_passed;

	uint64_t rdma_events;
	bool is_of_kernel; /* it names kernel events that were on */
	bool watches_rdma; /* it says that RDMA events were on */
	bool is_finished;
	bool is_recalled; /* it is read a second time, only to answer other recordings' questions */
	uint64_t inferred_page_size; /* 0 until events give it away */
	struct host host;
	struct stretch faulted; /* when errors came that are about no process */
	struct loss loss;
	VECTOR(struct gap) silences; /* of each CPU, at the end of text with no header */
	struct claims claims;
	struct processes processes;
	struct program program;
	struct holders holders;
	struct level_log levels[MODEL_COUNT];
};

struct origin *origin_new(struct analysis *analysis, struct trace *trace);
/* Counts it, from now on, in that analysis. */
void origin_hand_over(struct origin *origin, struct analysis *analysis);
void origin_gap(struct origin *origin, const struct gap *gap);

/* Adds what stands so far, on lives that are still open too. */
void origin_settle(struct origin *origin, struct findings *findings);

/* The steps at its end, in this order; see struct model. Reducing may be left out. */
void origin_finish(struct origin *origin);
void origin_reduce(struct origin *origin);
void origin_conclude(struct origin *origin);
void origin_free(struct origin *origin);

static inline void origin_retire(const struct origin *origin, const struct life *life)
{
	if (origin->observer->life)
		origin->observer->life(origin->observer->context, life);
}

static inline uint64_t origin_threshold(const struct origin *origin, enum model_id id, size_t which)
{
	return settings_threshold(&origin->analysis->settings, id, which);
}

/* Call it when a model has come to hold more of something. */
static inline void origin_check_limit(struct origin *origin, enum read_limit which, uint64_t count)
{
	if (origin->limits && count > origin->limits->most[which]) {
		origin->is_past_limit = true;
		origin->limit_passed = which;
	}
}

/* Once it is past a limit. Returns -1. */
static inline int origin_refuse(const struct origin *origin, struct error *error)
{
	return read_limits_refuse(origin->limits, origin->limit_passed, origin->trace->name, error);
}

/* A fall is a rise that wraps around. */
static inline void origin_move_gauge(struct origin *origin, enum model_id id, struct gauge *gauge,
				     uint64_t rise)
{
	gauge_set(gauge, origin->now, gauge->now + rise);
	origin->levels[id].now += rise;
	/* What is live when a recording ends is still held beside the others. */
	if (origin->analysis->has_several_recordings && !origin->is_finished)
		level_log_add(&origin->levels[id], origin->now);
}

/* As against a recording of the kernel, which has no one program and often starts in a gap. */
static inline bool origin_is_of_program(const struct origin *origin)
{
	return !origin->is_of_kernel && (origin->host.name || origin->program.processes);
}

/* Only where the recording names its host. */
static inline uint64_t origin_real_time(const struct origin *origin, uint64_t time)
{
	return time + (uint64_t)origin->host.realtime_offset + (uint64_t)origin->trace->nudge;
}

/* Whether its recorder was killed, or the end of its file is lost. */
static inline bool origin_is_cut(const struct origin *origin)
{
	return origin->loss.causes & (1U << GAP_UNFINISHED | 1U << GAP_DAMAGED) &&
	       !origin->program.command_has_ended;
}

/* Until when it tells what happened. */
static inline uint64_t origin_known_until(const struct origin *origin)
{
	return max_u64(origin->loss.saved_until, origin->trace->last_time);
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
					       : origin->inferred_page_size;
}

/* Events must be missing between `since` and now. */
static inline void origin_suspect_loss(struct origin *origin, uint64_t since)
{
	loss_suspect(&origin->loss, (struct stretch){ since, origin->now });
}
