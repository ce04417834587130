#include "model/request/shared_queue.h"

#include <inttypes.h>

const struct call_stack *request_describe_shared_queue(struct buf *out,
						       const struct request *request)
{
	const struct qp *peer = request->peer.qp;
	const struct resource *srq = peer ? peer->srq : NULL;

	if (!peer || !peer->setup.shared_queue)
		return NULL;
	buf_addf(out,
		 " The peer, QP 0x%x, takes its receives from a shared receive queue, and that SRQ "
		 "was empty.",
		 peer->setup.own.qpn);
	if (!srq)
		return NULL;
	buf_addf(out, " It holds %u, and was made", srq->made.size);
	call_stack_add_path(out, srq->made.stack);
	buf_addc(out, '.');
	if (peer->has_rings)
		return srq->made.stack;
	/* A later drought says nothing of this one. */
	if (srq->srq.dry_at && srq->srq.dry_at <= their_time(request->peer.clock, request->time) +
							  request->peer.clock.skew)
		buf_addf(out,
			 " It had fallen to 0 when QP 0x%x took the last of the %" PRIu64
			 " posted.",
			 srq->srq.taken_by, srq->srq.posted);
	else if (!srq->srq.room.is_known && !peer->origin->program.hides_traffic)
		buf_adds(out, " No receive was ever posted to it.");
	if (srq->srq.limit)
		buf_addf(out, " Its low-water mark (srq_limit) was %u.", srq->srq.limit);
	else
		buf_adds(out, " It had no low-water mark (srq_limit), whose event would have "
			      "warned of that.");
	return srq->made.stack;
}
