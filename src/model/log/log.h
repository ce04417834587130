/* Gathers a log's lines into incidents. The job judges them, since each rank may have a log. */
#pragma once

#include "model/core/origin.h"
#include "model/log/fact.h"
#include "schema/enums.h"

struct incident {
	struct log_fact fact;
	struct origin *origin;
	uint64_t time; /* 0 if its lines have none */
	uint32_t line;
	uint64_t count; /* of those like it from the same process */
	struct evidence evidence;

	/* Of an outage. */
	enum outage_end { OUTAGE_OPEN, OUTAGE_OVER, OUTAGE_GIVEN_UP } end;
	uint64_t duration; /* 0 if unknown */
	bool follows_completion;
};

/* What the log says of a host, beside its incidents. */
struct log_host {
	const char *name;
	const char *device;
	bool has_complained; /* in a flush, or in a line that is not understood */
};

struct log_state {
	VECTOR(struct incident) recent; /* a ring of those that a later line may add to */
	uint64_t opened;

	VECTOR(struct incident *) incidents;
	struct map by_likeness;
	struct incident flushes, complaints; /* the first of each, and their count */
	struct map hosts;
	struct map host_names; /* by their addresses and GIDs */
	struct map links;      /* by host and client; see outage.c */
};

static inline struct log_state *log_in(const struct origin *origin)
{
	return origin->state[MODEL_log];
}

static inline bool incident_has_status(const struct incident *incident, uint32_t status)
{
	return incident->fact.kind == LOG_COMPLETION && log_has(&incident->fact, LOG_STATUS) &&
	       incident->fact.of[LOG_STATUS] == status;
}

/* Adds the lines to an incident that they fit, or opens one. Gives its serial number, or 0. */
uint64_t log_failure(struct origin *origin, const struct log_fact *fact,
		     const struct evidence *lines);

/* NULL once it is too old to be added to. */
struct log_fact *log_recent(const struct origin *origin, uint64_t serial);

/* Takes the fact's host, device, address and own GID. */
void log_host_seen(struct origin *origin, const struct log_fact *fact);

/* A warning or an error that is not understood. */
void log_complaint(struct origin *origin, const struct log_fact *fact, const struct event *event);

/* Counts a complete incident with those like it. Its evidence is copied. */
void log_file_away(struct origin *origin, const struct incident *incident);
