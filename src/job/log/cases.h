/* Sorts the incidents of all logs into causes, each with its repeats and its effects. */
#pragma once

#include "model/log/log.h"

/* A host, or the address of a peer that no line ties to one. */
struct node {
	const char *name;
	bool is_host, has_complained;
	const char *device;
	const struct incident *failure; /* its first, other than a time-out */
	const struct incident *port_error;
	struct log_case *fatal; /* a failure that ends its process */
	uint64_t accusers;	/* how many timed out on it */
	uint64_t targets;	/* how many it timed out on */
	struct node *target;	/* one of those */
};

struct log_case {
	const struct incident *lead;
	VECTOR(const struct incident *) members; /* the lead too */
	uint64_t count;
	struct node *blamed; /* by time-outs; may be NULL */
	bool is_mutual;	     /* two hosts time out on each other, and neither stands out */
	const struct incident *first_later_timeout, *first_async;
	const struct incident *first_refusal; /* what its sender got, if this is of a receive */
	uint64_t later_timeouts;
};

struct log_cases {
	struct analysis *analysis;
	VECTOR(const struct incident *) incidents; /* in order */
	VECTOR(struct log_case *) list;
	struct map by_blame;
	struct map nodes;	 /* by name */
	struct map by_address;	 /* the same nodes */
	struct map timed_out_on; /* by two nodes */
	const struct incident *first_flush, *first_complaint;
	uint64_t flushes, complaints;
	bool has_real_times;
	bool has_addresses; /* some host says what its own is */
};

void log_cases_build(struct log_cases *cases, struct origin *const *origins, size_t count);
void log_cases_free(struct log_cases *cases);

/* Adds it to the case with that explanation and blame, which it may be the first of. */
struct log_case *log_case_join(struct log_cases *cases, uint64_t what, uint64_t blame,
			       const struct incident *incident);

bool log_comes_before(const struct log_cases *cases, const struct incident *a,
		      const struct incident *b);

/* Such as "192.0.2.14" or "LID 27", interned; or NULL. */
const char *log_peer_name(const struct log_cases *cases, const struct log_fact *fact);

/* Each may give NULL. */
struct node *log_own_node(const struct log_cases *cases, const struct log_fact *fact);
struct node *log_peer_node(const struct log_cases *cases, const struct log_fact *fact);

static inline bool incident_is_port_error(const struct incident *incident)
{
	return incident->fact.kind == LOG_ASYNC &&
	       incident->fact.of[LOG_ASYNC_TYPE] == ASYNC_PORT_ERR;
}

static inline bool log_gid_is_empty(const struct log_fact *fact)
{
	return log_has(fact, LOG_OWN_GID) && !strcmp(log_text(fact, LOG_OWN_GID), "::");
}
