/* Takes a connection through what the events tell of it, and passes that on to its route. */
#pragma once

#include "model/connection/connection.h"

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

void connection_told(struct origin *origin, enum connection_news news,
		     const struct connection_fact *fact);

/* As netlink listed it. `module` is NULL for a process's. */
void connection_listed(struct origin *origin, const struct connection_fact *fact,
		       enum id_state state, const char *module, int32_t process);

/* The client's own protocol was refused on the connection that came up last. */
void connection_refused(struct origin *origin, struct route *route, const struct event *event,
			struct refusal_reason reason);
