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

enum connection_news {
	NEWS_ATTACHED,
	NEWS_QP_MADE,
	NEWS_REQUEST_SENT,
	NEWS_DATAGRAM_REQUEST,
	NEWS_REPLY_SENT,
	NEWS_REJECT_SENT,
	NEWS_EVENT,
	NEWS_DISCONNECT,
	NEWS_CLOSE_ANSWERED, /* by this host */
	NEWS_DESTROYED,
};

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

void connection_told(struct origin *origin, enum connection_news news,
		     const struct connection_fact *fact);

/* As netlink listed it. `module` is NULL for a process's. */
void connection_listed(struct origin *origin, const struct connection_fact *fact,
		       enum id_state state, const char *module, int32_t process);

/* The client's own protocol was refused on the connection that came up last. */
void connection_refused(struct origin *origin, struct route *route, const struct event *event,
			struct refusal_reason reason);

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
