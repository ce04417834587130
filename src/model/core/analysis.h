/* The models of every recording that is being read, and their totals. */
#pragma once

#include "model/core/claim.h"
#include "model/core/settings.h"
#include "model/core/verdict.h"

/* How a view follows along. Each call may be NULL. */
struct observer {
	/* Once for each life, when it is over or the trace is. Good only during the call. */
	void (*life)(void *context, const struct life *life);
	void (*gap)(void *context, const struct gap *gap);
	void (*event_done)(void *context,
			   const struct origin *origin); /* its levels now include it */
	void *context;
};

struct analysis {
	struct settings settings;
	struct observer observer;
	const char *recording_advice;	 /* how to record what the drivers read */
	VECTOR(struct origin *) origins; /* by the index of their trace */
	struct map interned;
	struct map stacks;
	uint64_t claims_made;
	bool has_several_recordings;
	void *totals[MODEL_COUNT];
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

/* How far the order of two recordings' events can be trusted: 0 if they share a clock. */
uint64_t origins_skew(const struct origin *a, const struct origin *b);

/* A time on the clock of `from`, as that of `origin` would have it. */
uint64_t origin_time_for(const struct origin *origin, const struct origin *from, uint64_t time);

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
