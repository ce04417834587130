#include "model/io/source.h"

#include "model/connection/connection.h"
#include "model/connection/outage.h"
#include "model/io/io.h"

struct io_source *io_source_of(struct origin *origin, enum client_kind kind, uint32_t id)
{
	struct io_source *source = map_get(&io_in(origin)->sources, kind, id);

	if (unlikely(!source)) {
		source = xmalloc(sizeof(*source));
		*source = (struct io_source){ kind, id, .transport = TRANSPORT_UNKNOWN };
		map_put(&io_in(origin)->sources, kind, id, source);
	}
	return source;
}

/* Nothing but a recorder's facts tells an NVMe controller's transport, so without them all count.
 */
bool io_source_is_followed(const struct origin *origin, const struct io_source *source)
{
	return source->transport == TRANSPORT_RDMA ||
	       (source->transport == TRANSPORT_UNKNOWN && source->kind == CLIENT_NVME &&
		!link_in(origin)->first_sample);
}

static void set_connecting(struct io_source *source, bool is_connecting)
{
	is_connecting &= source->route != NULL;
	if (source->route)
		source->route->connecting += (uint32_t)(is_connecting - source->is_connecting);
	source->is_connecting = is_connecting;
}

void io_source_bind(struct io_source *source, struct route *route)
{
	if (source->route == route)
		return;
	set_connecting(source, false);
	if (source->route)
		source->route->holders--;
	source->route = route;
	if (!route)
		return;
	route->holders++;
	route->protocol = io_source_protocol(source);
	route->is_kernels = true;
	source->transport = TRANSPORT_RDMA;
	if (!route->silence.last_answer && !route->silence.since)
		route->silence = source->own_silence;
	source->own_silence = (struct silence){ 0 };
}

void io_source_sampled(struct origin *origin, const struct event *event, struct io_source *source,
		       enum client_state state, const struct address *peer, bool is_listed)
{
	if (source->route)
		route_review(origin, source->route);
	if (state == CLIENT_GONE && source->route && outage_lasts(source->route) &&
	    source->route->outage.tries)
		source->route->outage.was_given_up = true;
	if (state == CLIENT_GONE || state == CLIENT_NOT_RDMA) {
		io_source_bind(source, NULL);
		source->was_up = false;
		source->transport = state == CLIENT_GONE ? TRANSPORT_UNKNOWN : TRANSPORT_OTHER;
		return;
	}
	source->transport = TRANSPORT_RDMA;
	if (!*peer->text)
		return;
	/* A transport that is down does not give its port. */
	if (!source->route || address_port(peer->text) ||
	    !address_same_host(source->route->peer.text, peer->text))
		io_source_bind(source, route_guess(origin, io_source_protocol(source), peer));

	bool is_earlier = is_listed && origin->now == link_in(origin)->first_sample;

	source->was_up |= state == CLIENT_UP || is_earlier;
	set_connecting(source, state == CLIENT_CONNECTING && source->was_up);
	if (!source->is_connecting)
		return;
	if (is_earlier)
		outage_found(origin, source->route, event);
	outage_weigh(origin, source->route);
}

static struct silence *silence_of(struct io_source *source)
{
	return source->route ? &source->route->silence : &source->own_silence;
}

void io_source_sent(const struct origin *origin, struct io_source *source)
{
	struct silence *silence = silence_of(source);
	uint32_t answers = source->kind == CLIENT_NVME ? SEES_NVME_END : SEES_REPLY;

	if (!silence->since && origin->seen & answers)
		silence->since = origin->now;
}

void io_source_answered(const struct origin *origin, struct io_source *source)
{
	struct outage *outage = source->route ? &source->route->outage : NULL;

	source->answers++;
	/* The next sample would be late to tell. */
	if (unlikely(source->is_connecting))
		set_connecting(source, false);
	*silence_of(source) = (struct silence){ .last_answer = origin->now };
	if (unlikely(outage && outage->phase == OUTAGE_SUSPECTED && !outage->tries))
		outage->is_answered = true;
}

void io_source_shut_down(struct io_source *source)
{
	if (source->route && source->route->outage.phase == OUTAGE_SUSPECTED &&
	    !source->route->outage.tries)
		source->route->outage.is_shut_down = true;
}

static bool is_recent(const struct origin *origin, uint64_t time)
{
	return time && elapsed(time, origin->now) < NS_PER_S;
}

void io_source_aborted(struct origin *origin, struct io_source *source)
{
	struct route *closed = route_in(origin)->last_closed;

	/* A controller takes its commands back just after it has closed their queue. */
	if (!source->route && source->kind == CLIENT_NVME && closed &&
	    (!closed->protocol || closed->protocol == &nvme_protocol) && !closed->is_programs &&
	    is_recent(origin, closed->outage.last_sign)) {
		io_source_bind(source, closed);
		outage_date_back(origin, closed, closed->silence.since);
	}
	if (!source->route || !source->route->outage.phase)
		silence_of(source)->since = 0;
}

struct route *io_source_connects(struct origin *origin, struct io_source *source)
{
	const struct connection *latest = connection_in(origin)->last_up;

	if (!latest || !is_recent(origin, latest->up_at) || source->transport == TRANSPORT_OTHER ||
	    (latest->route->protocol && latest->route->protocol != &nvme_protocol))
		return NULL;
	/* Several controllers may connect at once, and one that is live keeps its target. */
	if (!source->route || (!source->route->up && !source->is_connecting))
		io_source_bind(source, latest->route);
	return source->route;
}
