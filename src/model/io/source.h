/* An NVMe controller or an RPC client: what I/O comes from, and the route that it takes. */
#pragma once

#include "model/connection/route.h"

struct io_source {
	enum client_kind kind;
	uint32_t id;
	enum { TRANSPORT_UNKNOWN, TRANSPORT_RDMA, TRANSPORT_OTHER } transport;
	struct route *route;	    /* NULL if it is unknown */
	bool was_up, is_connecting; /* again, or since before the recording */
	struct silence own_silence; /* until it has a route */
	uint64_t answers;
	struct evidence earlier; /* of the I/O that it had before the recording */
};

struct io_source *io_source_of(struct origin *origin, enum client_kind kind, uint32_t id);

/* Whether its I/O is ours to follow. Both kinds run over other transports too. */
bool io_source_is_followed(const struct origin *origin, const struct io_source *source);

/* Its number may have passed to a client of another server, so this holds only for a while. */
static inline bool io_source_knows_peer(const struct origin *origin, const struct io_source *source)
{
	return source->route &&
	       (source->route->up || elapsed(source->route->last_used, origin->now) < NS_PER_S);
}

/* Takes NULL too. */
void io_source_bind(struct io_source *source, struct route *route);

/* As sysfs showed it. `is_listed` unless it was told for a change. */
void io_source_sampled(struct origin *origin, const struct event *event, struct io_source *source,
		       enum client_state state, const struct address *peer, bool is_listed);

void io_source_sent(const struct origin *origin, struct io_source *source);
void io_source_answered(const struct origin *origin, struct io_source *source);
/* The controller is disabled over its admin queue, as in a reset and not after an error. */
void io_source_shut_down(struct io_source *source);
/* A request was taken back with no answer. */
void io_source_aborted(struct origin *origin, struct io_source *source);

/* The route of the connection that came up just now, which must be the controller's; or NULL. */
struct route *io_source_connects(struct origin *origin, struct io_source *source);

static inline uint64_t io_source_key(const struct io_source *source)
{
	return (uint64_t)source->kind << 32 | source->id;
}

static inline const struct protocol *io_source_protocol(const struct io_source *source)
{
	return source->kind == CLIENT_NVME ? &nvme_protocol : &nfs_protocol;
}
