#include "verbs/due.h"

#include "verbs/srq.h"

enum { RECENT = 8 };

uint32_t signalled_before(const struct queue *sends, uint64_t time)
{
	uint64_t tail = sends->requests ? load_acquire(&sends->tail) : 0;
	uint32_t count = 0;

	for (uint64_t i = load_relaxed(&sends->head); i < tail; i++) {
		const struct request *request = queue_at(sends, i);

		count += request->signalled && request->is_live && request->posted < time;
	}
	return count;
}

static uint32_t sends_due(struct queue *sends, uint64_t time)
{
	if (sends->astray || !lock_try(&sends->polling))
		return 0;
	uint32_t count = signalled_before(sends, time);
	lock_drop(&sends->polling);
	return count;
}

/* The ring still has the last few that completed. Both locks keep them from being written over. */
static bool has_sent_within(struct queue *sends, uint64_t from, uint64_t to)
{
	bool found = false;

	if (sends->astray || !lock_try(&sends->posting))
		return false;
	if (lock_try(&sends->polling)) {
		uint64_t head = sends->requests ? load_relaxed(&sends->head) : 0;

		for (uint64_t i = elapsed(RECENT, head); i < head; i++) {
			const struct request *request = queue_at(sends, i);

			found |= sends->written - i <= sends->mask && takes_receive(request) &&
				 from < request->posted && request->posted < to;
		}
		lock_drop(&sends->polling);
	}
	lock_drop(&sends->posting);
	return found;
}

static struct queue *receives_of(struct qp *qp)
{
	struct srq *srq = qp->srq;

	return srq ? &srq->receives : &qp->receives;
}

/* True only in the plainest case: each request was a send, and the peer has polled as many. */
static bool was_delivered(struct qp *qp, uint64_t time)
{
	struct qp *peer = qp_local_peer(qp);
	struct queue *sends = &qp->sends;

	if (!peer || peer->srq || !peer->receives.completed || !lock_try(&sends->polling))
		return false;
	uint64_t head = load_relaxed(&sends->head), polled = peer->receives.last_completion;
	bool found = sends->requests && load_acquire(&sends->tail) == head + 1 &&
		     takes_receive(queue_at(sends, head)) &&
		     queue_at(sends, head)->posted < polled && polled < time &&
		     peer->receives.completed >= head + 1 - qp->sends_before;
	lock_drop(&sends->polling);
	return found;
}

static void add_receives(struct due *due, const struct cq *cq, struct qp *qp, uint64_t time)
{
	struct queue *queue = receives_of(qp);
	uint64_t count = elapsed(queue->completed + queue->discarded, queue->tail);

	if (!count || queue->astray)
		return;
	/* Each of its QPs would count a shared queue again. */
	due->receives = qp->srq ? max_u64(due->receives, count) : due->receives + count;
	due->qpn = due->qpn ? due->qpn : qp->sends.qpn;
	struct qp *peer = qp_local_peer(qp);
	if (peer && !peer->sends_failed &&
	    has_sent_within(&peer->sends, max_u64(queue->last_completion, cq_empty_at(cq)), time)) {
		due->has_arrival = true;
		due->qpn = qp->sends.qpn;
	}
}

struct due due_on(const struct cq *cq, uint64_t time)
{
	struct due due = { 0 };

	qps_for_each(qp)
	{
		bool sends_here = qp->send_cq == cq_verbs(cq),
		     receives_here = qp->recv_cq == cq_verbs(cq);

		if (!qp->context || !(sends_here || receives_here))
			continue;
		uint32_t sends = sends_here ? sends_due(&qp->sends, time) : 0;
		if (sends && !due.sends)
			due.qpn = qp->sends.qpn;
		due.sends += sends;
		due.has_delivery |= sends && was_delivered(qp, time);
		due.is_flushing |= qp->is_stopped;
		if (receives_here)
			add_receives(&due, cq, qp, time);
	}
	return due;
}
