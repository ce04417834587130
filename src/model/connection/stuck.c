#include "model/connection/stuck.h"

#include "base/units.h"
#include "model/connection/outage.h"

/* The connection manager sends a request again after 4.3 s, and gives up after 16 of them. */
static const uint64_t UNANSWERED = 4 * NS_PER_S;
static const uint64_t MANAGER_GAVE_UP = 120 * NS_PER_S;

enum { SLOW_DISCONNECT };

const struct threshold connection_thresholds[] = {
	[SLOW_DISCONNECT] = { "slow-disconnect", "when a kernel's disconnect counts as a hang",
			      10 * NS_PER_S, false },
	{ 0 },
};

bool stuck_would_show(const struct origin *origin, uint64_t since)
{
	return origin->seen & SEES_CM && loss_none_since(&origin->loss, since);
}

bool stuck_request(const struct origin *origin, const struct connection *connection)
{
	return connection->asked_at && !route_is_server(connection->route) &&
	       elapsed(connection->asked_at, origin->now) >= UNANSWERED &&
	       stuck_would_show(origin, connection->asked_at);
}

/* Some clients keep an id until they next need one, and in an outage no answer can come. */
static bool should_have_ended(const struct origin *origin, const struct connection *connection)
{
	const struct route *route = connection->route;
	const struct protocol *protocol = route->protocol;
	uint64_t limit = origin_threshold(origin, MODEL_connection, SLOW_DISCONNECT);
	struct stretch closing = { connection->closing_at, origin->now };

	if (connection->answered_at)
		return protocol && elapsed(connection->answered_at, origin->now) >= limit &&
		       (route_is_server(route) ? protocol->server_frees_at_once
					       : protocol->client_frees_at_once);
	if (!connection->closer)
		return false;
	return elapsed(closing.start, closing.end) >=
	       (outage_share(route, closing) || route->has_client_here
			? max_u64(limit, MANAGER_GAVE_UP)
			: limit);
}

void stuck_judge_close(struct origin *origin, const struct connection *connection)
{
	const struct route *route = connection->route;

	if (connection->step != CONNECTION_CLOSING || !route->is_kernels ||
	    !should_have_ended(origin, connection))
		return;

	const char *peer = route_peer_name(origin, route);
	const struct absence absence = { .since = connection->closing_at,
					 .needs.all = SEES_CM | SEES_CM_END };

	claim(origin,
	      &(struct claim){
		      .rule = RULE_HANG,
		      .level = LEVEL_WARNING,
		      .cause = "disconnect",
		      .lasts = true,
		      .blame = (uintptr_t)peer,
		      .advice =
			      connection->answered_at
				      ? "The client most likely waits for its queues to drain, or "
					"for a request to be freed. `echo w >/proc/sysrq-trigger` "
					"puts the stacks of blocked tasks in dmesg."
				      : "Check that the peer is up and can be reached. The "
					"connection manager gives up after about a minute.",
		      .object = &(struct object){ .peer = peer,
						  .device = connection->life.object.device },
		      .evidence = &connection->life.evidence,
		      .absence = &absence },
	      "The disconnect of the %sconnection with %s %s %s ago, and has not ended: %s.",
	      route_adjective(route), connection->peer.text,
	      connection->life.is_vouched && !connection->closer ? "began more than" : "began",
	      show_duration(elapsed(connection->closing_at, origin->now)).text,
	      connection->answered_at ? "the connection manager is done with it, but this host has "
					"not destroyed it"
				      : "the peer has not answered");
}

void stuck_qp_listed(struct origin *origin, const struct connection_fact *fact, const char *module,
		     int32_t process)
{
	struct connection_state *model = connection_in(origin);
	struct object object = { .device = fact->port.device };

	/* A later list may have one whose failure is in the trace. */
	if (origin->now != link_in(origin)->first_sample ||
	    map_put(&model->listed_qps, (uintptr_t)fact->port.device, fact->qpn, model))
		return;
	if (process > 0)
		object_set_owner(origin, &object, process);
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "failed before",
			       .blame = module ? (uintptr_t)module : (uint32_t)process,
			       .advice = "If its owner hangs or has failed, record from before the "
					 "fault; for a program, with 'rdmatrace run'.",
			       .object = &object,
			       .event = fact->event },
	      "QP 0x%x of %s on %s was in the state ERR before the recording began, so the trace "
	      "does not show why.",
	      fact->qpn,
	      module	    ? module
	      : process > 0 ? pid_name(origin, process).text
			    : "a process",
	      fact->port.device);
}
