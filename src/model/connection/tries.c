#include "model/connection/tries.h"

#include "base/units.h"
#include "model/connection/meaning.h"

enum { MAX_REASONS = 8 };

/* NVMe's target refuses a host only once the connection is up. */
static const uint64_t PROVES_ITSELF = NS_PER_S;

void tries_failed(struct origin *origin, struct route *route, const struct failed_tries *try)
{
	route->established_at = 0;
	route_in(origin)->awaits_success = true;
	for (size_t i = 0; i < route->failures.count; i++) {
		struct failed_tries *old = &route->failures.items[i];

		if (i + 1 == MAX_REASONS ||
		    !memcmp(&old->reason, &try->reason, sizeof(try->reason))) {
			old->count++;
			old->time.end = origin->now;
			return;
		}
	}

	struct failed_tries *new = vector_push(&route->failures);

	*new = (struct failed_tries){ try->reason,
				      { try->time.start, origin->now },
				      1,
				      try->waited,
				      try->process,
				      .succeeded_nearby = 0 };
	evidence_append(&new->evidence, &try->evidence);
}

static void mark_nearby(struct route *other, const struct route *route, uint64_t now)
{
	bool is_near = address_same_host(other->peer.text, route->peer.text) ||
		       (!other->is_kernels &&
			address_port(other->peer.text) == address_port(route->peer.text));

	for (size_t i = 0; is_near && i < other->failures.count; i++)
		if (!other->failures.items[i].succeeded_nearby)
			other->failures.items[i].succeeded_nearby = now;
}

void tries_succeeded(struct origin *origin, struct route *route)
{
	struct route *other;

	if (route->failures.count && !route->established_at)
		route->established_at = origin->now;
	if (route_in(origin)->awaits_success)
		map_for_each(other, &route_in(origin)->by_ends)
			if (other->failures.count && other != route)
				mark_nearby(other, route, origin->now);
}

/* Peers that connect to each other reject one of the two, and some agree on terms that way. */
static bool is_negotiation(const struct route *route, const struct failed_tries *try,
			   uint64_t succeeded_at)
{
	uint64_t success = succeeded_at;

	if (!success && !(route->protocol && route->protocol->only_client_closes))
		success = try->succeeded_nearby;
	return try->reason.by == BY_CM && try->reason.event == CM_REJECTED &&
	       (try->reason.status == REJECT_BY_PROGRAM || try->reason.status == REJECT_STALE) &&
	       success && elapsed(try->time.start, success) < 2 * NS_PER_S;
}

static enum level level_of(const struct route *route, const struct failed_tries *try,
			   uint64_t succeeded_at)
{
	if (route_is_server(route) || is_negotiation(route, try, succeeded_at))
		return LEVEL_NOTE;
	if (succeeded_at)
		return LEVEL_WARNING;
	if (route->is_kernels || route->protocol)
		return LEVEL_ERROR;
	/* A program's library tries each interface, and its server may be slow to accept. */
	if (try->succeeded_nearby)
		return LEVEL_NOTE;
	return try->reason.by == BY_SILENCE ? LEVEL_WARNING : LEVEL_ERROR;
}

void tries_report(struct origin *origin, const struct route *route, const struct failed_tries *try,
		  uint64_t succeeded_at)
{
	const char *peer = route_peer_name(origin, route);
	const struct spell *down = link_spell_in(origin, route->port, SPELL_DOWN, try->time);
	struct object object = { .peer = peer, .device = route->port.device };
	struct buf text = { 0 };

	if (try->process > 0)
		object_set_owner(origin, &object, try->process);
	buf_addf(&text, "The %sconnection %s %s could not be made: ", route_adjective(route),
		 route_is_server(route) ? "from" : "to", peer);
	refusal_reason_describe(&text, try->reason);
	if (try->waited)
		buf_addf(&text, " in %s", show_duration(try->waited).text);
	buf_addc(&text, '.');
	if (down)
		buf_addf(&text, " Port %u of %s was down.", down->port->number, down->port->device);
	if (succeeded_at)
		buf_addf(&text, " A later try succeeded, %s after the first.",
			 show_duration(elapsed(try->time.start, succeeded_at)).text);
	claim(origin,
	      &(struct claim){ .rule = RULE_CONNECT_FAILED,
			       .level = level_of(route, try, succeeded_at),
			       .cause = "in the kernel",
			       .blame = hash_text(peer) ^
					hash_bytes(&try->reason, sizeof(try->reason)),
			       .is_job_wide = true,
			       .count = try->count,
			       .time = try->time.start,
			       .advice = refusal_reason_advice(try->reason),
			       .object = &object,
			       .evidence = &try->evidence },
	      "%s", buf_string(&text));
	buf_free(&text);
}

void tries_judge_open(struct origin *origin, const struct route *route)
{
	for (size_t i = 0; i < route->failures.count; i++)
		tries_report(origin, route, &route->failures.items[i], route->established_at);
}

void tries_review(struct origin *origin, struct route *route)
{
	bool has_succeeded = route->established_at &&
			     elapsed(route->established_at, origin->now) >= PROVES_ITSELF;

	if (!route->failures.count || !(has_succeeded || origin->is_finished ||
					elapsed(route->last_used, origin->now) > GIVEN_UP_AFTER))
		return;
	tries_judge_open(origin, route);
	tries_free(route);
	route->established_at = 0;
}

void tries_forget_since(struct route *route, uint64_t time)
{
	while (route->failures.count &&
	       route->failures.items[route->failures.count - 1].time.start >= time)
		evidence_free(&route->failures.items[--route->failures.count].evidence);
}

void tries_free(struct route *route)
{
	for (size_t i = 0; i < route->failures.count; i++)
		evidence_free(&route->failures.items[i].evidence);
	free(route->failures.items);
	memset(&route->failures, 0, sizeof(route->failures));
}
