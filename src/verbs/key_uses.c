#include "verbs/key_uses.h"

#include "verbs/events.h"
#include "verbs/qp.h"

enum { BURST = 256 };
#define INTERVAL (250 * NS_PER_MS)

static void record(const struct queue *sends, const struct last_use *use)
{
	EMIT(verbs_key_use, .dev = sends->device->name, .qpn = sends->qpn, .opcode = use->opcode,
	     .rkey = use->rkey, .remote_addr = use->remote_addr, .total = use->total,
	     .posted = use->posted);
}

static void keep(struct qp *qp, const struct request *request)
{
	struct key_uses *uses = &qp->key_uses;
	struct last_use *use = &uses->by_key[(request->rkey * 0x9e3779b1U) >> (32 - KEY_USE_BITS)];

	if (use->total && use->rkey != request->rkey &&
	    ration_allows(&uses->displaced, BURST, INTERVAL, request->posted))
		record(&qp->sends, use);
	*use = (struct last_use){ request->remote_addr, request->total, request->posted,
				  request->rkey, request->opcode };
}

void key_uses_glean(struct qp *qp)
{
	const struct queue *sends = &qp->sends;
	uint64_t end = load_relaxed(&sends->tail);
	uint64_t first = max_u64(qp->key_uses.gleaned, elapsed(sends->mask + 1, end));
	const struct request *last = NULL;

	qp->key_uses.gleaned = end;
	/* A peer in this process is checked at each post, and --all writes every request. */
	if (qp->has_local_peer || rdmatrace_wants_all())
		return;
	for (uint64_t i = first; i < end; i++) {
		const struct request *request = queue_at(sends, i);

		if (!request->rkey || !request->total)
			continue;
		if (last && last->rkey != request->rkey)
			keep(qp, last);
		last = request;
	}
	if (last)
		keep(qp, last);
}

void key_uses_write(struct qp *qp)
{
	if (qp->sends.astray || !lock_try(&qp->sends.posting))
		return;
	if (qp->sends.requests)
		key_uses_glean(qp);
	for (size_t i = 0; qp->sends.requests && i < ARRAY_SIZE(qp->key_uses.by_key); i++) {
		if (qp->key_uses.by_key[i].total)
			record(&qp->sends, &qp->key_uses.by_key[i]);
		qp->key_uses.by_key[i].total = 0;
	}
	lock_drop(&qp->sends.posting);
}
