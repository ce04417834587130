#include "model/connection/steps.h"

#include "model/connection/display.h"
#include "model/connection/meaning.h"
#include "model/connection/outage.h"
#include "model/connection/stuck.h"
#include "model/connection/tries.h"

/* A client that drops a request after this long has given up on it, and was not interrupted. */
static const uint64_t GIVES_UP_AFTER = 2 * NS_PER_S;

/* Only the kernel's own clients have the connection manager make their QP. */
static void learn_owner(struct connection *connection, bool is_kernels)
{
	struct route *route = connection->route;

	connection->life.is_kernels = route->is_kernels = is_kernels;
	route->is_programs = !is_kernels;
	if (!is_kernels)
		route->protocol = NULL;
}

static void ask(struct origin *origin, struct connection *connection)
{
	connection->asked_at = origin->now;
	if (connection->step == CONNECTION_RESOLVING)
		connection_move_to(connection, CONNECTION_CONNECTING);
}

static void note_failure(struct origin *origin, const struct connection *connection,
			 struct refusal_reason reason)
{
	const struct failed_tries try = connection_as_try(origin, connection, reason);

	tries_failed(origin, connection->route, &try);
}

static void fail(struct origin *origin, struct connection *connection, const struct event *event,
		 struct refusal_reason reason)
{
	struct route *route = connection->route;

	connection_move_to(connection, CONNECTION_FAILED);
	connection->reason = reason;
	if (!connection_is_judged(connection))
		return;
	peer_row_of(origin, route)->failed_tries++;
	if (route_is_server(route) && route->has_client_here)
		return;
	if (!outage_try_failed(origin, route, event, reason))
		note_failure(origin, connection, reason);
}

static void establish(struct origin *origin, struct connection *connection,
		      const struct event *event)
{
	struct route *route = connection->route;
	/* While another path to the peer is up, only this one's return ends its outage. */
	bool is_other_path = route->up && *route->local.text &&
			     !address_same_host(route->local.text, connection->local.text);

	if (connection->step >= CONNECTION_UP)
		return;
	connection_move_to(connection, CONNECTION_UP);
	connection->up_at = origin->now;
	if (!connection_is_judged(connection))
		return;
	peer_row_of(origin, route)->established++;
	if (!route->is_programs && !route_is_server(route))
		connection_in(origin)->last_up = connection;
	if (!is_other_path)
		outage_established(origin, route, event,
				   connection->asked_at ? origin->now - connection->asked_at : 0);
	if (stuck_request(origin, connection) &&
	    !outage_share(route, (struct stretch){ connection->asked_at, origin->now }))
		note_failure(origin, connection, (struct refusal_reason){ .by = BY_SILENCE });
	tries_succeeded(origin, route);
}

static void begin_closing(struct origin *origin, struct connection *connection,
			  const struct connection_fact *fact, enum closer closer)
{
	struct route *route = connection->route;

	if (connection->step != CONNECTION_UP)
		return;
	connection_move_to(connection, CONNECTION_CLOSING);
	connection->closing_at = origin->now;
	connection->closer = closer;
	if (!connection_is_judged(connection))
		return;
	connection->is_in_outage = true;
	connection->began_outage = outage_closing(origin, route, fact->event);
	if (!route_is_server(route))
		route_in(origin)->last_closed = route;
	if (!connection->began_outage)
		return;
	route->local = connection->local;
	if (connection->life.object.device && connection->life.object.device != route->port.device)
		route->port = (struct port_name){ connection->life.object.device, 0 };
	route->outage.is_asked =
		closer == CLOSER_HOST && fact->is_by_command && route->protocol == &nvme_protocol;
}

static struct outage *outage_of(const struct connection *connection)
{
	struct outage *outage = &connection->route->outage;

	return connection->is_in_outage && outage->phase && !outage->back_at &&
			       connection->closing_at >= outage->noticed
		       ? outage
		       : NULL;
}

/* This host's own steps, which may come long after the peer's. */
static void close_further(struct origin *origin, struct connection *connection,
			  const struct connection_fact *fact)
{
	begin_closing(origin, connection, fact, CLOSER_HOST);

	struct outage *outage = outage_of(connection);

	if (outage && !outage->tries)
		outage->last_closing = outage->last_sign = origin->now;
}

static void on_disconnected(struct origin *origin, struct connection *connection,
			    const struct connection_fact *fact)
{
	begin_closing(origin, connection, fact,
		      connection->tells_closer ? CLOSER_PEER : CLOSER_UNKNOWN);
	connection->answered_at = origin->now;

	struct outage *outage = outage_of(connection);

	if (outage && fact->status < 0) {
		outage->timed_out = true;
		evidence_add(&outage->evidence, fact->event, "the peer never answered");
	} else if (outage && elapsed(connection->closing_at, origin->now) < NS_PER_S) {
		outage->is_answered = true;
	}
}

static void on_event(struct origin *origin, struct connection *connection,
		     const struct connection_fact *fact)
{
	uint32_t event = fact->cm_event;

	if (event == CM_ESTABLISHED || event == CM_CONNECT_RESPONSE) {
		establish(origin, connection, fact->event);
	} else if (event == CM_DISCONNECTED) {
		on_disconnected(origin, connection, fact);
	} else if (event == CM_DEVICE_REMOVAL) {
		begin_closing(origin, connection, fact, CLOSER_UNKNOWN);
		if (outage_of(connection))
			outage_of(connection)->lost_device = true;
	} else if (cm_event_is_failure(event) && event != CM_MULTICAST_ERROR &&
		   connection->step < CONNECTION_UP) {
		fail(origin, connection, fact->event,
		     (struct refusal_reason){ BY_CM, event, fact->status, 0 });
	}
}

static void on_destroyed(struct origin *origin, struct connection *connection,
			 const struct connection_fact *fact)
{
	if (connection->step == CONNECTION_CONNECTING && !route_is_server(connection->route) &&
	    elapsed(connection->asked_at, origin->now) >= GIVES_UP_AFTER &&
	    stuck_would_show(origin, connection->asked_at))
		fail(origin, connection, fact->event, (struct refusal_reason){ .by = BY_SILENCE });
	close_further(origin, connection, fact);
	connection_end(origin, connection, LIFE_ENDED);
}

static bool is_start(enum connection_news news, const struct connection_fact *fact)
{
	return news == NEWS_EVENT &&
	       (fact->cm_event == CM_ADDR_RESOLVED || fact->cm_event == CM_ADDR_ERROR ||
		fact->cm_event == CM_CONNECT_REQUEST);
}

static bool is_before_up(enum connection_news news, const struct connection_fact *fact)
{
	return news < NEWS_EVENT || (news == NEWS_EVENT && fact->cm_event <= CM_ESTABLISHED);
}

/* NULL where the news is all that there would be to its life. */
static struct connection *meet(struct origin *origin, enum connection_news news,
			       const struct connection_fact *fact)
{
	struct connection *connection = connection_find(origin, &fact->local, &fact->peer);
	bool starts = is_start(news, fact);

	if (connection && starts && connection->step != CONNECTION_RESOLVING) {
		connection_end(origin, connection, LIFE_END_LOST);
		connection = NULL;
	}
	if (connection) {
		connection->route->last_used = origin->now;
		route_review(origin, connection->route);
		return connection;
	}
	if (news == NEWS_DESTROYED || (news == NEWS_EVENT && fact->cm_event > CM_DEVICE_REMOVAL))
		return NULL;

	bool is_accepted =
		starts ? fact->cm_event == CM_CONNECT_REQUEST
		       : news != NEWS_REQUEST_SENT && connection_seems_accepted(origin, fact);

	connection = connection_begin(origin, fact, is_accepted, starts);
	if (!is_before_up(news, fact))
		connection_move_to(connection, CONNECTION_UP);
	else if (connection_is_judged(connection))
		outage_tried(origin, connection->route);
	return connection;
}

static const char *meaning_of(enum connection_news news, const struct connection_fact *fact)
{
	static const char *const meanings[] = {
		[NEWS_QP_MADE] = "it gets a QP",
		[NEWS_REQUEST_SENT] = "it asks to connect",
		[NEWS_DATAGRAM_REQUEST] = "it asks for a datagram QP",
		[NEWS_REPLY_SENT] = "it accepts",
		[NEWS_REJECT_SENT] = "it rejects",
		[NEWS_DISCONNECT] = "it disconnects",
		[NEWS_CLOSE_ANSWERED] = "it answers the peer's disconnect",
		[NEWS_DESTROYED] = "it is destroyed",
	};

	return news == NEWS_EVENT ? cm_event_name(fact->cm_event) : meanings[news];
}

static void take_step(struct origin *origin, struct connection *connection,
		      enum connection_news news, const struct connection_fact *fact)
{
	switch (news) {
	case NEWS_QP_MADE:
		connection->has_kernel_qp = true;
		learn_owner(connection, true);
		break;
	case NEWS_REQUEST_SENT:
	case NEWS_REPLY_SENT:
		if (connection->life.start_seen && origin->seen & SEES_CM_QP)
			learn_owner(connection, connection->has_kernel_qp);
		if (!fact->process)
			connection->life.object.pid = fact->event->pid;
		connection->tells_closer = true;
		ask(origin, connection);
		break;
	case NEWS_DATAGRAM_REQUEST:
		connection->is_datagram = true;
		break;
	case NEWS_REJECT_SENT:
		connection_move_to(connection, CONNECTION_FAILED);
		connection->reason =
			(struct refusal_reason){ BY_CM, CM_REJECTED, REJECT_BY_PROGRAM, 0 };
		break;
	case NEWS_EVENT:
		on_event(origin, connection, fact);
		break;
	case NEWS_DISCONNECT:
		close_further(origin, connection, fact);
		if (connection->began_outage && !connection->answered_at && outage_of(connection))
			outage_of(connection)->is_by_host = true;
		break;
	case NEWS_CLOSE_ANSWERED:
		/* Only this proves it: iWARP reports our own close just as the peer's. */
		connection->closer = CLOSER_PEER;
		if (connection->began_outage && outage_of(connection)) {
			outage_of(connection)->is_by_peer = true;
			outage_of(connection)->is_asked = false;
		}
		break;
	case NEWS_DESTROYED:
		on_destroyed(origin, connection, fact);
		break;
	default:
		break;
	}
}

void connection_told(struct origin *origin, enum connection_news news,
		     const struct connection_fact *fact)
{
	connection_learn_device(origin, fact);
	/* A listener has no peer. */
	if (news == NEWS_ATTACHED || !address_port(fact->peer.text))
		return;

	struct connection *connection = meet(origin, news, fact);

	if (!connection)
		return;
	connection->qpn = fact->qpn ? fact->qpn : connection->qpn;
	life_note(&connection->life, fact->event, meaning_of(news, fact));
	take_step(origin, connection, news, fact);
}

void connection_listed(struct origin *origin, const struct connection_fact *fact,
		       enum id_state state, const char *module, int32_t process)
{
	struct connection_state *model = connection_in(origin);

	connection_learn_device(origin, fact);
	if (state == ID_LISTENING)
		map_put(&model->listeners, address_port(fact->local.text), 0, model);
	if (fact->qpn && module)
		map_put(&model->listed_qps, (uintptr_t)fact->port.device, fact->qpn, model);
	if (state < ID_CONNECTING || !address_port(fact->peer.text) ||
	    connection_find(origin, &fact->local, &fact->peer))
		return;

	struct connection *connection =
		connection_begin(origin, fact, connection_seems_accepted(origin, fact), false);
	struct route *route = connection->route;

	learn_owner(connection, module);
	if (protocol_of_module(module))
		route->protocol = protocol_of_module(module);
	connection->life.is_vouched = true;
	connection->life.object.has = 0;
	if (process > 0)
		object_set_owner(origin, &connection->life.object, process);
	connection->qpn = fact->qpn;
	life_note(&connection->life, fact->event, "it was there before");
	if (state == ID_CONNECTING)
		ask(origin, connection);
	else
		connection_move_to(connection, state == ID_UP ? CONNECTION_UP : CONNECTION_CLOSING);
	connection->closing_at = state > ID_UP ? origin->now : 0;
	connection->answered_at = state == ID_CLOSED ? origin->now : 0;
	if (state == ID_UP || !module || route_is_server(route))
		return;
	route->local = connection->local;
	outage_found(origin, route, fact->event);
	if (state == ID_CONNECTING)
		outage_tried(origin, route);
	connection->is_stuck = connection->is_in_outage = state != ID_CONNECTING;
	route->stuck += connection->is_stuck;
}

void connection_refused(struct origin *origin, struct route *route, const struct event *event,
			struct refusal_reason reason)
{
	struct connection *connection = connection_in(origin)->last_up;

	if (!connection || connection->route != route || connection->step != CONNECTION_UP)
		return;
	life_note(&connection->life, event, "the peer refuses the host");
	fail(origin, connection, event, reason);
}
