#include "model/connection/route.h"

#include "model/connection/outage.h"
#include "model/connection/tries.h"

static void free_route(void *memory)
{
	struct route *route = memory;

	outage_free(&route->outage);
	tries_free(route);
	free(route);
}

void route_review(struct origin *origin, struct route *route)
{
	outage_review(origin, route);
	tries_review(origin, route);
}

static bool is_forgotten(const struct origin *origin, const struct route *route)
{
	return !route->holders && !route->outage.phase && !route->failures.count &&
	       elapsed(route->last_used, origin->now) > 60 * NS_PER_S;
}

static void review_all(struct origin *origin)
{
	struct route_state *model = route_in(origin);
	struct map kept = { 0 };
	struct route *route;

	model->reviewed_at = origin->now;
	model->awaits_success = false;
	map_for_each(route, &model->by_ends) {
		route_review(origin, route);
		model->awaits_success |= route->failures.count > 0;
		if (!is_forgotten(origin, route)) {
			map_put(&kept, hash_text(route->listener.text), hash_text(route->peer.text),
				route);
			continue;
		}
		if (model->last_closed == route)
			model->last_closed = NULL;
		free_route(route);
	}
	map_free(&model->by_ends, NULL);
	model->by_ends = kept;
}

struct route *route_obtain(struct origin *origin, const struct address *listener,
			   const struct address *peer)
{
	struct route_state *model = route_in(origin);
	const struct address own = listener ? *listener : (struct address){ "" };
	const struct address other = listener ? address_of(address_host(peer->text), 0) : *peer;

	if (elapsed(model->reviewed_at, origin->now) > 30 * NS_PER_S)
		review_all(origin);

	struct route *route = map_get(&model->by_ends, hash_text(own.text), hash_text(other.text));

	if (!route) {
		route = xcalloc(1, sizeof(*route));
		route->peer = other;
		route->listener = own;
		list_init(&route->outage.closed_lives);
		map_put(&model->by_ends, hash_text(own.text), hash_text(other.text), route);
	}
	route->last_used = origin->now;
	return route;
}

struct route *route_guess(struct origin *origin, const struct protocol *protocol,
			  const struct address *peer)
{
	struct route *route, *found = NULL;
	size_t count = 0;

	if (!peer || !address_port(peer->text)) {
		map_for_each(route, &route_in(origin)->by_ends) {
			if (route->protocol != protocol || route_is_server(route) ||
			    (peer && !address_same_host(route->peer.text, peer->text)))
				continue;
			found = route;
			count++;
		}
	}
	if (!peer || count)
		return count == 1 ? found : NULL;

	uint32_t port = address_port(peer->text);
	struct address whole = address_of(address_host(peer->text), port ? port : protocol->port);

	route = route_obtain(origin, NULL, &whole);
	route->protocol = protocol;
	route->is_kernels = true;
	route->is_programs = false;
	return route;
}

const char *route_peer_name(const struct origin *origin, const struct route *route)
{
	return analysis_intern(origin->analysis, route_is_server(route)
							 ? address_host(route->peer.text)
							 : span_of(route->peer.text));
}

const char *route_adjective(const struct route *route)
{
	return route->protocol ? route->protocol->adjective : "";
}

static void init(struct origin *origin)
{
	link_in(origin)->broke = review_all;
}

static void judge_open(struct origin *origin)
{
	struct route *route;

	map_for_each(route, &route_in(origin)->by_ends) {
		outage_judge_open(origin, route);
		tries_judge_open(origin, route);
	}
}

static void release(struct origin *origin)
{
	map_free(&route_in(origin)->by_ends, free_route);
}

const struct model route_model = {
	.state_size = sizeof(struct route_state),
	.init = init,
	.judge_due = review_all,
	.judge_open = judge_open,
	.finish = review_all,
	.release = release,
};
