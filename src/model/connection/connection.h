/* The life of one id of the connection manager, from its address to its end. */
#pragma once

#include "model/connection/route.h"

enum connection_step {
	CONNECTION_RESOLVING,
	CONNECTION_CONNECTING,
	CONNECTION_UP,
	CONNECTION_CLOSING,
	CONNECTION_FAILED, /* it never came up */
};

enum closer { CLOSER_UNKNOWN, CLOSER_HOST, CLOSER_PEER };

struct connection {
	struct life life;
	struct origin *origin;
	struct address local, peer;
	struct route *route;
	enum connection_step step;
	uint32_t qpn;
	/* Each 0 unless it was seen. */
	uint64_t asked_at, up_at, closing_at, answered_at;
	enum closer closer;
	struct refusal_reason reason; /* if it failed */

	bool has_kernel_qp;
	bool tells_closer; /* as InfiniBand and RoCE do, and iWARP does not */
	bool is_datagram;
	bool is_judged_elsewhere; /* as a traced program's, by the job */
	bool is_stuck;		  /* since before the recording */
	bool began_outage, is_in_outage;
	struct link in_outage; /* once it has ended */
};

#define connection_of(life_pointer) container_of(life_pointer, struct connection, life)

struct connection_fact {
	const struct event *event;
	struct address local, peer;
	struct port_name port;
	uint32_t qpn;
	uint32_t cm_event;
	int32_t status;
	bool is_by_command; /* and not by one of the kernel's workers */
	int32_t process;    /* if it comes from a traced program's own calls; else 0 */
};

/* The open one with these ends, or NULL. */
struct connection *connection_find(const struct origin *origin, const struct address *local,
				   const struct address *peer);
struct connection *connection_begin(struct origin *origin, const struct connection_fact *fact,
				    bool is_accepted, bool start_seen);
void connection_move_to(struct connection *connection, enum connection_step step);
/* It may be freed. */
void connection_end(struct origin *origin, struct connection *connection, enum life_end how);

void connection_learn_device(struct origin *origin, const struct connection_fact *fact);
bool connection_seems_accepted(const struct origin *origin, const struct connection_fact *fact);
struct failed_tries connection_as_try(const struct origin *origin,
				      const struct connection *connection,
				      struct refusal_reason reason);

static inline bool connection_is_judged(const struct connection *connection)
{
	return !connection->is_judged_elsewhere && !connection->is_datagram;
}

/* For the lives that an outage held. */
void connections_retire(struct origin *origin, struct link *lives, bool were_lost);
void connections_free(struct link *lives);

struct connection_state {
	struct map by_ends;
	struct map devices;    /* by the host of a local address */
	struct map listeners;  /* by port */
	struct map listed_qps; /* by device and number: those of ids, and those already named */
	struct connection *last_up;
};

static inline struct connection_state *connection_in(const struct origin *origin)
{
	return origin->state[MODEL_connection];
}
