#include "model/connection/connection.h"

#include "model/connection/display.h"
#include "model/connection/outage.h"
#include "model/connection/stuck.h"
#include "model/connection/tries.h"

static uint64_t hash_of(struct span text)
{
	return hash_bytes(text.text, text.length);
}

/* Ids are numbered for each device, and again at once. The two addresses name one for sure. */
struct connection *connection_find(const struct origin *origin, const struct address *local,
				   const struct address *peer)
{
	return map_get(&connection_in(origin)->by_ends, hash_text(local->text),
		       hash_text(peer->text));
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

void connection_move_to(struct connection *connection, enum connection_step step)
{
	int rise = (step == CONNECTION_UP) - (connection->step == CONNECTION_UP);

	connection->step = step;
	connection->route->up += (uint32_t)rise;
	if (rise && !connection->is_judged_elsewhere)
		peer_row_of(connection->origin, connection->route)->up += (uint64_t)rise;
}

void connection_end(struct origin *origin, struct connection *connection, enum life_end how)
{
	struct connection_state *model = connection_in(origin);
	struct route *route = connection->route;
	bool is_in_outage = connection->is_in_outage && route->outage.phase &&
			    connection->closing_at >= route->outage.noticed;

	if (model->last_up == connection)
		model->last_up = NULL;
	if (how != LIFE_OPEN) {
		map_remove(&model->by_ends, hash_text(connection->local.text),
			   hash_text(connection->peer.text));
		route->stuck -= connection->is_stuck;
		if (connection->step == CONNECTION_UP)
			connection_move_to(connection, CONNECTION_CLOSING);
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
bool connection_seems_accepted(const struct origin *origin, const struct connection_fact *fact)
{
	uint32_t own = address_port(fact->local.text), other = address_port(fact->peer.text);

	return map_get(&connection_in(origin)->listeners, own, 0) ||
	       (own && own < other && !protocol_of_port(other));
}

struct connection *connection_begin(struct origin *origin, const struct connection_fact *fact,
				    bool is_accepted, bool start_seen)
{
	struct connection_state *model = connection_in(origin);
	struct connection *connection = xcalloc(1, sizeof(*connection));
	struct connection *twin = connection_find(origin, &fact->peer, &fact->local);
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
	map_put(&model->by_ends, hash_text(fact->local.text), hash_text(fact->peer.text),
		connection);
	route_review(origin, route);
	return connection;
}

void connection_learn_device(struct origin *origin, const struct connection_fact *fact)
{
	if (fact->port.device && *fact->local.text)
		map_put(&connection_in(origin)->devices, hash_of(address_host(fact->local.text)), 0,
			(void *)fact->port.device);
}

/* It borrows the life's evidence. */
struct failed_tries connection_as_try(const struct origin *origin,
				      const struct connection *connection,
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
		connection_end(origin, left.items[i], LIFE_ENDED);
	}
	free(left.items);
}

static void judge_open(struct origin *origin)
{
	const struct connection *connection;

	map_for_each(connection, &connection_in(origin)->by_ends) {
		if (!connection_is_judged(connection))
			continue;
		stuck_judge_close(origin, connection);
		if (connection->step == CONNECTION_CONNECTING &&
		    stuck_request(origin, connection) && !outage_lasts(connection->route)) {
			struct failed_tries try = connection_as_try(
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
		connection_end(origin, connection, LIFE_OPEN);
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
