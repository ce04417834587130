#include "model/qp/qp.h"

#include "model/call/registration.h"
#include "model/core/origin.h"
#include "model/qp/open_key.h"

enum { MAX_DEAD = 1 << 14 };

static void endpoint_init(struct origin *origin)
{
	struct endpoint_state *model = endpoint_in(origin);

	list_init(&model->live);
	list_init(&model->dead);
	list_init(&model->kept);
	owned_in(origin)->on_end = open_key_check;
}

struct endpoint *endpoint_find(const struct endpoint_state *model, const char *device, uint32_t qpn)
{
	return map_get(&model->by_number, qpn, (uintptr_t)device);
}

static uint64_t queue_name(uint32_t qpn, uint64_t shared_queue)
{
	return shared_queue ? shared_queue | UINT64_C(1) << 63 : qpn;
}

static void free_drought(void *drought)
{
	if (drought)
		evidence_free(&((struct drought *)drought)->evidence);
	free(drought);
}

static void forget(struct endpoint_state *model, struct endpoint *endpoint)
{
	const struct qp_setup *setup = &endpoint->setup;

	if (endpoint_find(model, setup->device, setup->own.qpn) == endpoint)
		map_remove(&model->by_number, setup->own.qpn, (uintptr_t)setup->device);
	if (endpoint->ready_at)
		multimap_remove(&model->by_pair, setup->own.qpn, setup->peer.qpn,
				&endpoint->in_pair);
	free_drought(map_remove(&model->droughts, setup->own.qpn, (uint32_t)setup->process));
	list_remove(&endpoint->in_model);
	evidence_free(&endpoint->evidence);
	process_release(endpoint->owner);
	free(endpoint);
}

struct endpoint *endpoint_hold(struct endpoint *endpoint)
{
	if (endpoint)
		endpoint->holds++;
	return endpoint;
}

void endpoint_release(struct endpoint *endpoint)
{
	if (endpoint && !--endpoint->holds && endpoint->is_overdue)
		forget(endpoint_in(endpoint->origin), endpoint);
}

/* It can still be found: a completion may be polled after its QP is gone. */
static void bury(struct endpoint_state *model, struct endpoint *endpoint)
{
	if (endpoint->destroyed_at)
		return;
	endpoint->owner->live_qps--;
	endpoint->destroyed_at = max_u64(endpoint->origin->now, 1);
	list_remove(&endpoint->in_model);
	list_append(&model->dead, &endpoint->in_model);
	if (++model->dead_count <= MAX_DEAD)
		return;

	struct endpoint *oldest = container_of(model->dead.next, struct endpoint, in_model);

	model->dead_count--;
	if (oldest->holds) {
		oldest->is_overdue = true;
		list_remove(&oldest->in_model);
		list_append(&model->kept, &oldest->in_model);
	} else {
		forget(model, oldest);
	}
}

void endpoint_changed(struct origin *origin, const struct event *event,
		      const struct qp_setup *setup)
{
	struct endpoint_state *model = endpoint_in(origin);
	struct endpoint *endpoint = endpoint_find(model, setup->device, setup->own.qpn);

	/* What follows a connection, such as the error state, says nothing of how it was set up. */
	if (endpoint && endpoint->ready_at && !endpoint->destroyed_at && !setup->ready &&
	    setup->process == endpoint->setup.process) {
		if (!endpoint->stopped_at)
			endpoint->stopped_at = max_u64(origin->now, 1);
		return;
	}
	if (endpoint && (setup->process != endpoint->setup.process ||
			 (endpoint->ready_at && (setup->peer.qpn != endpoint->setup.peer.qpn ||
						 setup->peer.psn != endpoint->setup.peer.psn))))
		bury(model, endpoint);
	if (!endpoint || endpoint->destroyed_at) {
		origin->program.qps++;
		endpoint = xcalloc(1, sizeof(*endpoint));
		endpoint->origin = origin;
		endpoint->owner = process_hold(process_obtain(origin, setup->process));
		endpoint->owner->live_qps++;
		map_put(&model->by_number, setup->own.qpn, (uintptr_t)setup->device, endpoint);
		list_append(&model->live, &endpoint->in_model);
	}
	endpoint->setup = *setup;
	refusal_survived(origin, setup->process);
	evidence_clear(&endpoint->evidence);
	evidence_add(&endpoint->evidence, event, "the QP is set up");
	if (setup->ready && !endpoint->ready_at) {
		endpoint->ready_at = max_u64(origin->now, 1);
		multimap_add(&model->by_pair, setup->own.qpn, setup->peer.qpn, &endpoint->in_pair);
	}
}

void endpoint_destroyed(struct origin *origin, const char *device, uint32_t qpn)
{
	struct endpoint *endpoint = endpoint_find(endpoint_in(origin), device, qpn);

	if (endpoint)
		bury(endpoint_in(origin), endpoint);
}

static void endpoint_process_ended(struct origin *origin, struct process *process,
				   const struct event *event)
{
	(void)event;
	list_for_each(link, &endpoint_in(origin)->live) {
		struct endpoint *endpoint = container_of(link, struct endpoint, in_model);

		if (endpoint->owner != process)
			continue;
		endpoint->ended_with = &process->fate;
		bury(endpoint_in(origin), endpoint);
	}
}

/* On InfiniBand one end may use a GID and the other only a LID. */
static bool is_same_port(const struct qp_address *told, const struct qp_address *own)
{
	if (told->gid && own->gid)
		return told->gid == own->gid;
	return told->lid && told->lid == own->lid;
}

bool endpoints_face(const struct endpoint *a, const struct endpoint *b)
{
	return is_same_port(&a->setup.peer, &b->setup.own) &&
	       is_same_port(&b->setup.peer, &a->setup.own);
}

static bool ends_before(const struct endpoint *a, const struct endpoint *b)
{
	return a->destroyed_at && a->destroyed_at < b->ready_at;
}

/* Numbers recur, so sequence numbers and then time choose among the latest that fit. */
struct peer endpoint_local_peer(const struct endpoint *endpoint)
{
	enum { MAX_SEARCHED = 64 };
	struct link *head = multimap_get(&endpoint_in(endpoint->origin)->by_pair,
					 endpoint->setup.peer.qpn, endpoint->setup.own.qpn);
	struct link *link = head && endpoint->ready_at ? head->previous : head;
	struct endpoint *best = NULL;

	for (unsigned i = 0; link != head && i < MAX_SEARCHED; link = link->previous, i++) {
		struct endpoint *other = container_of(link, struct endpoint, in_pair);

		if (!endpoints_face(endpoint, other) || ends_before(endpoint, other) ||
		    ends_before(other, endpoint))
			continue;
		if (other->setup.peer.psn == endpoint->setup.own.psn)
			return (struct peer){ .qp = other, .regions = other->origin };
		best = best ? best : other;
	}
	return (struct peer){ .qp = best, .regions = best ? best->origin : NULL };
}

static bool faces_out(const struct endpoint *endpoint)
{
	const struct qp_setup *setup = &endpoint->setup;
	const struct endpoint *peer = endpoint_local_peer(endpoint).qp;

	/* The other end may have yet to connect, but on our own port its number is enough. */
	if (!peer && is_same_port(&setup->peer, &setup->own))
		peer = endpoint_find(endpoint_in(endpoint->origin), setup->device, setup->peer.qpn);
	return !peer || peer->setup.process != setup->process;
}

static uint64_t time_connected(const struct endpoint *endpoint, uint64_t since)
{
	uint64_t end = endpoint->stopped_at ? endpoint->stopped_at : endpoint->destroyed_at;

	if (!endpoint->ready_at || !endpoint->setup.peer.qpn)
		return 0;
	return elapsed(max_u64(since, endpoint->ready_at), end ? end : endpoint->origin->now);
}

uint64_t endpoint_time_facing_out(const struct endpoint_state *model, int32_t process,
				  uint64_t since, uint64_t least)
{
	const struct link *const lists[] = { &model->live, &model->dead };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct link *link = lists[i]->previous; link != lists[i];
		     link = link->previous) {
			const struct endpoint *endpoint =
				container_of(link, struct endpoint, in_model);
			uint64_t time = time_connected(endpoint, since);

			if (endpoint->destroyed_at && endpoint->destroyed_at < since)
				break;
			if (endpoint->setup.process == process && time >= least &&
			    faces_out(endpoint))
				return time;
		}
	}
	return 0;
}

void endpoint_refilled(struct origin *origin, const struct event *event, int32_t process,
		       uint32_t qpn, uint64_t shared_queue, uint64_t empty_since)
{
	struct drought *drought = xcalloc(1, sizeof(*drought));

	endpoint_in(origin)->has_had_droughts = true;
	drought->start = empty_since;
	drought->end = origin->now;
	evidence_add(&drought->evidence, event, "the peer posts a receive");
	free_drought(map_put(&endpoint_in(origin)->droughts, queue_name(qpn, shared_queue),
			     (uint32_t)process, drought));
}

const struct drought *endpoint_last_drought(const struct origin *origin,
					    const struct endpoint *endpoint)
{
	const struct qp_setup *setup = &endpoint->setup;

	return map_get(&endpoint_in(origin)->droughts,
		       queue_name(setup->own.qpn, setup->shared_queue), (uint32_t)setup->process);
}

void endpoint_visit_all(const struct origin *origin,
			void (*visit)(void *context, struct endpoint *endpoint), void *context)
{
	struct endpoint_state *model = endpoint_in(origin);
	struct link *const lists[] = { &model->kept, &model->dead, &model->live };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_for_each(link, lists[i])
			visit(context, container_of(link, struct endpoint, in_model));
}

static void endpoint_free(struct origin *origin)
{
	struct endpoint_state *model = endpoint_in(origin);

	struct link *const lists[] = { &model->live, &model->dead, &model->kept };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_for_each(link, lists[i])
			forget(model, container_of(link, struct endpoint, in_model));
	map_free(&model->by_number, NULL);
	map_free(&model->by_pair, free);
	map_free(&model->droughts, free_drought);
}

static void endpoint_reduce(struct origin *origin)
{
	map_free(&endpoint_in(origin)->droughts, free_drought);
}

const struct model endpoint_model = {
	.state_size = sizeof(struct endpoint_state),
	.init = endpoint_init,
	.reduce = endpoint_reduce,
	.release = endpoint_free,
	.process_ended = endpoint_process_ended,
};
