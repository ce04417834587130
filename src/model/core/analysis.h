/* What the models of all recordings share. */
#pragma once

#include "base/map.h"
#include "model/core/settings.h"
#include <pthread.h>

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
	const char *recording_advice; /* how to record what the drivers read */
	bool has_several_recordings;  /* then a peer may be in one that is not open */
	bool expects_every_rank;      /* as against one file that is looked at alone */
	/* Judges some of the requests that wait, when they have become many. */
	void (*relieve)(struct origin *origin);

	struct analysis *principal; /* of an aide; else NULL */
	pthread_mutex_t lock;	    /* for what it shares with its aides; recursive */
	struct map interned;
	struct map stacks;
	struct map clock_pairs; /* by two boot ids; see job/clock */
	uint64_t claims_made;
	void *totals[MODEL_COUNT];
};

void analysis_init(struct analysis *analysis, const struct settings *settings,
		   struct observer observer);
void analysis_free(struct analysis *analysis);

/* An aide lets another thread read recordings. The principal is then used only under its lock. */
void analysis_init_aide(struct analysis *aide, struct analysis *principal);
/* Hands its call stacks over, and frees it. Its recordings must be handed over too. */
void analysis_dismiss(struct analysis *aide, bool with_totals);

/* One lasting copy of a name, so that equal names have equal addresses. */
const char *analysis_intern(struct analysis *analysis, struct span name);

/* The innermost frame of a stack, interned; NULL if it has none. */
const char *analysis_name_place(struct analysis *analysis, const struct call_stack *stack);
