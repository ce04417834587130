/* Tells an NFS transport that was lost from one that was closed, and teardown from other unmaps. */
#pragma once

#include "base/map.h"
#include "model/core/origin.h"

/* Trouble that no disconnect has followed yet. */
struct trouble {
	uint64_t time; /* 0 if there is none */
	char words[96];
	struct evidence evidence;
};

enum { SUSPECT_SIZE = 192 };

/* A disconnect that only flushes came before. Its teardown may yet show calls in flight. */
struct doubt {
	const char *peer; /* NULL if there is none */
	uint64_t time;
	char suspect[SUSPECT_SIZE];
	struct evidence evidence;
};

/* What only the model of a client's calls can say. */
struct transport_client {
	/* The life whose key it withdrew last within `when`, on giving its call up. */
	const struct life *(*gave_up)(const struct origin *origin, struct stretch when,
				      uint64_t *withdrawn_at);
	/* For sure: none of their events can have been lost. */
	bool (*has_calls_in_flight)(const struct origin *origin);
};

struct transport_state {
	const struct transport_client *client;
	uint64_t last_disconnect;
	struct map teardowns;	    /* by the task that disconnected: when it last did */
	struct map peers_down;	    /* those reported lost, until they connect again */
	struct map attempts_failed; /* peers whose last attempt has not been cleaned up */
	struct trouble failure;
	struct trouble flush;
	uint64_t call_flushed_at;
	struct doubt doubt;

	/* The last disconnect, while it seems orderly. */
	const char *closing_peer;
	struct evidence closing;
};

static inline struct transport_state *transport_in(const struct origin *origin)
{
	return origin->state[MODEL_transport];
}

enum close_reason {
	CLOSE_UNEXPLAINED,
	CLOSE_ORDERLY, /* an unmount or an idle timeout */
	CLOSE_FORCED,
};

struct transport_fact {
	const struct event *event;
	const char *peer;
	int32_t error; /* a negative errno, or not negative */
	enum close_reason reason;
};

void transport_attempted(struct origin *origin, const struct transport_fact *fact);
void transport_closed(struct origin *origin, const struct transport_fact *fact);

/* Something failed that takes a connection down; `what` is a noun, `how` a status or errno. */
void transport_failing(struct origin *origin, const struct event *event, const char *what,
		       const char *how);

/* `of_call` if the work was on a region of a call, which an orderly close never flushes. */
void transport_flushed(struct origin *origin, const struct event *event, bool of_call);

/* Teardown took this use away from its call. */
void transport_cut_off(struct origin *origin, const struct life *use);

/* Whether the task has begun a teardown since then. */
bool transport_torn_down_by(const struct origin *origin, int32_t pid, uint64_t since);

/* Whether a failure, a flush or a disconnect has just been seen. */
bool transport_is_down(const struct origin *origin);
