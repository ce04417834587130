#include "model/qp/datagram.h"

enum { MAX_DATAGRAMS = 4096 };

void datagram_sent(struct origin *origin, const struct event *event, struct datagram datagram)
{
	if (origin->is_recalled || datagram_in(origin)->all.count == MAX_DATAGRAMS)
		return;
	qp_hold(datagram.from);
	datagram.time = origin->now;
	evidence_add(&datagram.evidence, event, "a datagram is sent");
	*vector_push(&datagram_in(origin)->all) = datagram;
}

static void release(struct origin *origin)
{
	for (size_t i = 0; i < datagram_in(origin)->all.count; i++)
		evidence_free(&datagram_in(origin)->all.items[i].evidence);
	free(datagram_in(origin)->all.items);
}

const struct model datagram_model = {
	.state_size = sizeof(struct datagram_state),
	.reduce = model_keeps_all,
	.release = release,
};
