#include "model/connection/connection.h"

#include "model/connection/display.h"
#include "model/connection/meaning.h"
#include "model/connection/outage.h"
#include "model/connection/stuck.h"
#include "model/connection/tries.h"

/* A client that drops a request after this long has given up on it, and was not interrupted. */
static const uint64_t GIVES_UP_AFTER = 2 * NS_PER_S;

static uint64_t hash_of(struct span text)
{
	return hash_bytes(text.text, text.length);
}

/* Ids are numbered for each device, and again at once. The two addresses name one for sure. */
static struct connection *find(const struct origin *origin, const struct address *local,
			       const struct address *peer)
{
	return map_get(&connection_in(origin)->by_ends, hash_of(span_of(local->text)),
		       hash_of(span_of(peer->text)));
}

static void free_connection(void *connection)
{
	evidence_free(&((struct connection *)connection)->life.evidence);
	free(connection);
}

static void retire(struct origin *origin, struct connection *connection, bool is_lost)
{
	connection_dress(connection, is_lost);
	origin_retire(origin, &connection->life);
	connection->route->holders--;
	free_connection(connection);
}

void connections_retire(struct origin *origin, struct link *lives, bool were_lost)
{
	list_for_each(link, lives)
		retire(origin, container_of(link, struct connection, in_outage), were_lost);
	list_init(lives);
}

void connections_free(struct link *lives)
{
	list_for_each(link, lives)
		free_connection(container_of(link, struct connection, in_outage));
}

static void move_to(struct connection *connection, enum connection_step step)
{
	int rise = (step == CONNECTION_UP) - (connection->step == CONNECTION_UP);

	connection->step = step;
	connection->route->up += (uint32_t)rise;
	if (rise && !connection->is_judged_elsewhere)
		peer_row_of(connection->origin, connection->route)->up += (uint64_t)rise;
}

static bool is_judged(const struct connection *connection)
{
	return !connection->is_judged_elsewhere && !connection->is_datagram;
}

static void end(struct origin *origin, struct connection *connection, enum life_end how)
{
	struct connection_state *model = connection_in(origin);
	struct route *route = connection->route;
	bool is_in_outage = connection->is_in_outage && route->outage.phase &&
			    connection->closing_at >= route->outage.noticed;

	if (model->last_up == connection)
		model->last_up = NULL;
	if (how != LIFE_OPEN) {
		map_remove(&model->by_ends, hash_of(span_of(connection->local.text)),
			   hash_of(span_of(connection->peer.text)));
		route->stuck -= connection->is_stuck;
		if (connection->step == CONNECTION_UP)
			move_to(connection, CONNECTION_CLOSING);
	}
	connection->life.end = how;
	if (is_in_outage)
		list_append(&route->outage.closed_lives, &connection->in_outage);
	else
		retire(origin, connection,
		       connection->is_in_outage &&
			       outage_share(route, (struct stretch){ connection->closing_at,
								     connection->closing_at + 1 }));
}

/* For one that is met in mid-life: a server's port is known, or else the lower. */
static bool seems_accepted(const struct origin *origin, const struct connection_fact *fact)
{
	uint32_t own = address_port(fact->local.text), other = address_port(fact->peer.text);

	return map_get(&connection_in(origin)->listeners, own, 0) ||
	       (own && own < other && !protocol_of_port(other));
}

static struct connection *begin(struct origin *origin, const struct connection_fact *fact,
				bool is_accepted, bool start_seen)
{
	struct connection_state *model = connection_in(origin);
	struct connection *connection = xcalloc(1, sizeof(*connection));
	struct connection *twin = find(origin, &fact->peer, &fact->local);
	struct route *route = route_obtain(origin, is_accepted ? &fact->local : NULL, &fact->peer);
	const char *device = map_get(&model->devices, hash_of(address_host(fact->local.text)), 0);

	life_begin(&connection->life, &connection_class, fact->event, start_seen);
	connection->origin = origin;
	connection->local = fact->local;
	connection->peer = fact->peer;
	connection->route = route;
	connection->is_judged_elsewhere = fact->process;
	if (fact->process)
		object_set_owner(origin, &connection->life.object, fact->process);
	connection->life.object.device = fact->port.device ? fact->port.device : device;
	route->holders++;
	route->is_programs |= connection->is_judged_elsewhere;
	if (!route->protocol && !route->is_programs)
		route->protocol = protocol_of_port(
			address_port(is_accepted ? fact->local.text : fact->peer.text));
	route->is_kernels |= route->protocol && !route->is_programs;
	if (twin)
		(is_accepted ? route : twin->route)->has_client_here =
			route_is_server(is_accepted ? route : twin->route);
	/* A path that is down is not to be confused with another to the same peer. */
	if (connection->life.object.device && !route->outage.phase)
		route->port =
			(struct port_name){ connection->life.object.device,
					    fact->port.number		   ? fact->port.number
					    : route->port.device == device ? route->port.number
									   : 0 };
	map_put(&model->by_ends, hash_of(span_of(fact->local.text)),
		hash_of(span_of(fact->peer.text)), connection);
	route_review(origin, route);
	return connection;
}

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
		move_to(connection, CONNECTION_CONNECTING);
}

/* It borrows the life's evidence. */
static struct failed_tries as_try(const struct origin *origin, const struct connection *connection,
				  struct refusal_reason reason)
{
	bool is_silence = reason.by == BY_SILENCE;

	return (struct failed_tries){
		.reason = reason,
		.time = { is_silence ? connection->asked_at : origin->now, origin->now },
		.count = 1,
		.waited = is_silence ? elapsed(connection->asked_at, origin->now) : 0,
		.process = connection->route->is_programs ? connection->life.object.pid : -1,
		.evidence = connection->life.evidence,
	};
}

static void note_failure(struct origin *origin, const struct connection *connection,
			 struct refusal_reason reason)
{
	const struct failed_tries try = as_try(origin, connection, reason);

	tries_failed(origin, connection->route, &try);
}

static void fail(struct origin *origin, struct connection *connection, const struct event *event,
		 struct refusal_reason reason)
{
	struct route *route = connection->route;

	move_to(connection, CONNECTION_FAILED);
	connection->reason = reason;
	if (!is_judged(connection))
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
	bool is_other_path =
		route->up && !address_same_host(route->local.text, connection->local.text);

	if (connection->step >= CONNECTION_UP)
		return;
	move_to(connection, CONNECTION_UP);
	connection->up_at = origin->now;
	if (!is_judged(connection))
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
	move_to(connection, CONNECTION_CLOSING);
	connection->closing_at = origin->now;
	connection->closer = closer;
	if (!is_judged(connection))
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
	end(origin, connection, LIFE_ENDED);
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
	struct connection *connection = find(origin, &fact->local, &fact->peer);
	bool starts = is_start(news, fact);

	if (connection && starts && connection->step != CONNECTION_RESOLVING) {
		end(origin, connection, LIFE_END_LOST);
		connection = NULL;
	}
	if (connection) {
		connection->route->last_used = origin->now;
		route_review(origin, connection->route);
		return connection;
	}
	if (news == NEWS_DESTROYED || (news == NEWS_EVENT && fact->cm_event > CM_DEVICE_REMOVAL))
		return NULL;

	bool is_accepted = starts ? fact->cm_event == CM_CONNECT_REQUEST
				  : news != NEWS_REQUEST_SENT && seems_accepted(origin, fact);

	connection = begin(origin, fact, is_accepted, starts);
	if (!is_before_up(news, fact))
		move_to(connection, CONNECTION_UP);
	else if (is_judged(connection))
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
		move_to(connection, CONNECTION_FAILED);
		connection->reason =
			(struct refusal_reason){ BY_CM, CM_REJECTED, REJECT_BY_PROGRAM, 0 };
		break;
	case NEWS_EVENT:
		on_event(origin, connection, fact);
		break;
	case NEWS_DISCONNECT:
		close_further(origin, connection, fact);
		break;
	case NEWS_CLOSE_ANSWERED:
		/* Only this proves it: iWARP reports a close of our own just as one of the peer's.
		 */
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

static void learn_device(struct origin *origin, const struct connection_fact *fact)
{
	if (fact->port.device && *fact->local.text)
		map_put(&connection_in(origin)->devices, hash_of(address_host(fact->local.text)), 0,
			(void *)fact->port.device);
}

void connection_told(struct origin *origin, enum connection_news news,
		     const struct connection_fact *fact)
{
	learn_device(origin, fact);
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

	learn_device(origin, fact);
	if (state == ID_LISTENING)
		map_put(&model->listeners, address_port(fact->local.text), 0, model);
	if (fact->qpn && module)
		map_put(&model->listed_qps, (uintptr_t)fact->port.device, fact->qpn, model);
	if (state < ID_CONNECTING || !address_port(fact->peer.text) ||
	    find(origin, &fact->local, &fact->peer))
		return;

	struct connection *connection = begin(origin, fact, seems_accepted(origin, fact), false);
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
		move_to(connection, state == ID_UP ? CONNECTION_UP : CONNECTION_CLOSING);
	connection->closing_at = state > ID_UP ? origin->now : 0;
	connection->answered_at = state == ID_CLOSED ? origin->now : 0;
	if (state == ID_UP || !module || route_is_server(route))
		return;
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

/* The kernel closes them, where the program's own trace cannot see it. */
static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	VECTOR(struct connection *) left = { 0 };
	struct connection *connection;

	map_for_each(connection, &connection_in(origin)->by_ends)
		if (connection->is_judged_elsewhere &&
		    connection->life.object.pid == process->fate.pid)
			*vector_push(&left) = connection;
	for (size_t i = 0; i < left.count; i++) {
		life_note(&left.items[i]->life, event, "its process ends");
		end(origin, left.items[i], LIFE_ENDED);
	}
	free(left.items);
}

static void judge_open(struct origin *origin)
{
	const struct connection *connection;

	map_for_each(connection, &connection_in(origin)->by_ends) {
		if (!is_judged(connection))
			continue;
		stuck_judge_close(origin, connection);
		if (connection->step == CONNECTION_CONNECTING &&
		    stuck_request(origin, connection) && !outage_lasts(connection->route)) {
			struct failed_tries try = as_try(
				origin, connection, (struct refusal_reason){ .by = BY_SILENCE });

			tries_report(origin, connection->route, &try, 0);
		}
	}
}

/* A request that has waited long is a sign of an outage, though nothing has come of it yet. */
static void judge_due(struct origin *origin)
{
	const struct connection *connection;

	map_for_each(connection, &connection_in(origin)->by_ends) {
		if (connection->step == CONNECTION_CONNECTING && stuck_request(origin, connection))
			connection->route->outage.has_slow_try |=
				connection->route->outage.tries > 0;
		outage_weigh(origin, connection->route);
	}
}

static void finish(struct origin *origin)
{
	struct connection *connection;

	judge_due(origin);
	judge_open(origin);
	map_for_each(connection, &connection_in(origin)->by_ends)
		end(origin, connection, LIFE_OPEN);
	map_free(&connection_in(origin)->by_ends, NULL);
}

static void release(struct origin *origin)
{
	struct connection_state *model = connection_in(origin);

	map_free(&model->by_ends, free_connection);
	map_free(&model->devices, NULL);
	map_free(&model->listeners, NULL);
	map_free(&model->listed_qps, NULL);
}

const struct model connection_model = {
	.state_size = sizeof(struct connection_state),
	.totals_size = sizeof(struct connection_totals),
	.process_ended = process_ended,
	.judge_due = judge_due,
	.judge_open = judge_open,
	.finish = finish,
	.add_totals = connection_add_totals,
	.release = release,
	.release_totals = connection_release_totals,
	.life = &connection_class,
	.thresholds = connection_thresholds,
	.figures = connection_figures,
	.heading = "Connections",
	.summarise = connection_summarise,
};
