#include "model/qp/empty_queue.h"

/* A send that it held up is reported well within this of the refill. */
static const uint64_t REMEMBERED = 600 * NS_PER_S;

static uint64_t queue_name(uint32_t qpn, uint64_t shared_queue)
{
	return shared_queue ? shared_queue | UINT64_C(1) << 63 : qpn;
}

static void free_empty(void *empty)
{
	if (empty)
		evidence_free(&((struct empty_queue *)empty)->evidence);
	free(empty);
}

static bool is_old(const void *empty, const void *origin)
{
	return elapsed(((const struct empty_queue *)empty)->end,
		       ((const struct origin *)origin)->now) > REMEMBERED;
}

void empty_queue_refilled(struct origin *origin, const struct event *event, int32_t process,
			  uint32_t qpn, uint64_t shared_queue, uint64_t empty_since)
{
	struct empty_queue_state *model = empty_queue_in(origin);
	struct empty_queue *empty = xcalloc(1, sizeof(*empty));

	model->has_had_any = true;
	empty->start = empty_since;
	empty->end = origin->now;
	evidence_add(&empty->evidence, event, "the peer posts a receive");
	if (!map_get(&model->latest, queue_name(qpn, shared_queue), (uint32_t)process))
		map_prune(&model->latest, is_old, origin, free_empty);
	free_empty(
		map_put(&model->latest, queue_name(qpn, shared_queue), (uint32_t)process, empty));
}

const struct empty_queue *empty_queue_last(const struct origin *origin, const struct qp *qp)
{
	const struct qp_setup *setup = &qp->setup;

	return map_get(&empty_queue_in(origin)->latest,
		       queue_name(setup->own.qpn, setup->shared_queue), (uint32_t)setup->process);
}

static void forget_all(struct origin *origin)
{
	map_free(&empty_queue_in(origin)->latest, free_empty);
}

const struct model empty_queue_model = {
	.state_size = sizeof(struct empty_queue_state),
	.reduce = forget_all,
	.release = forget_all,
};
