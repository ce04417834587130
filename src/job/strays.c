#include "job/strays.h"

#include "job/pair/directory.h"
#include "model/qp/datagram.h"
#include "model/request/request.h"

static void find_target(struct directory *directory, struct qp *qp, uint64_t time)
{
	if (!qp || qp->far_end.qp || qp->target || !qp->setup.is_connected)
		return;
	qp->target = directory_find(directory, qp, &qp->setup.peer, time);
	if (qp->target && !qp->target->far_end.qp && qp->target->ready_at)
		qp->target->suitor = qp;
}

static void find_when_connected(void *directory, struct qp *qp)
{
	find_target(directory, qp, qp->ready_at);
}

/* A DC initiator counts as connected to the target of its last request. */
static void find_last_dc_target(void *directory, struct qp *qp)
{
	if (!qp->setup.is_dc_initiator || !qp->traffic)
		return;

	struct peer peer = directory_find_target(directory, qp, &qp->traffic->sampling.to,
						 qp->ended_at ? qp->ended_at : qp->origin->now);

	qp->far_end.qp = peer.qp;
	qp->far_end.clock = peer.clock;
}

void strays_find(struct job *job)
{
	struct directory directory = { .origins = job->origins.items,
				       .count = job->origins.count,
				       .compare = clock_compare };

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];

		for (size_t k = 0; k < request_in(origin)->waiting.count; k++) {
			struct request *request = &request_in(origin)->waiting.items[k];

			if (request->qp && !request->peer.qp)
				request->peer = directory_find_target(
					&directory, request->qp, &request->fact.to, request->time);
			find_target(&directory, request->qp,
				    request->fact.posted ? request->fact.posted : request->time);
		}
		qp_visit_all(origin, find_when_connected, &directory);
		qp_visit_all(origin, find_last_dc_target, &directory);
		for (size_t k = 0; k < datagram_in(origin)->all.count; k++) {
			struct datagram *datagram = &datagram_in(origin)->all.items[k];

			datagram->receiver = directory_find(&directory, datagram->from,
							    &datagram->to, datagram->time);
		}
	}
	directory_free(&directory);
}
