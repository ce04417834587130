#include "verbs/remarks.h"

#include <stdlib.h>

#include "verbs/events.h"
#include "verbs/proc.h"
#include "verbs/qp.h"
#include "verbs/unwinding.h"

enum { DESTINATION_BITS = 10, DATAGRAM_BURST = 1024, KEY_TAG = 0xff };
#define DATAGRAM_INTERVAL (250 * NS_PER_MS)

bool remarks_open(struct qp *qp, bool is_datagram)
{
	qp->remarks.count = 0;
	qp->remarks.datagrams = (struct ration){ 0 };
	qp->remarks.destinations =
		is_datagram ? calloc(1 << DESTINATION_BITS, sizeof(struct destination)) : NULL;
	return qp->remarks.destinations;
}

void remarks_close(struct qp *qp)
{
	free(qp->remarks.destinations);
	qp->remarks.destinations = NULL;
}

void remarks_write(struct qp *qp)
{
	for (size_t i = 0; i < qp->remarks.count; i++) {
		const struct remark *remark = &qp->remarks.items[i];

		if (remark->index >= qp->sends.written)
			continue;
		if (remark->is_datagram)
			trace_verbs_datagram(&remark->datagram);
		else
			trace_verbs_window(&remark->window);
	}
	qp->remarks.count = 0;
}

/* In a long list, the early ones are written without knowing that they will be taken. */
static struct remark *add(struct qp *qp, bool is_datagram)
{
	if (qp->remarks.count == ARRAY_SIZE(qp->remarks.items))
		remarks_write(qp);
	struct remark *remark = &qp->remarks.items[qp->remarks.count++];
	remark->index = qp->sends.written - 1;
	remark->is_datagram = is_datagram;
	queue_ask_attention(&qp->sends);
	return remark;
}

void remark_datagram(struct qp *qp, const struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	uint64_t hash =
		((uintptr_t)ah + ((uint64_t)qkey << 24 ^ qpn) * UINT64_C(0xd6e8feb86659fd93)) *
		UINT64_C(0x9e3779b97f4a7c15);
	struct destination *known = &qp->remarks.destinations[hash >> (64 - DESTINATION_BITS)];
	uint64_t total = queue_at(&qp->sends, qp->sends.written - 1)->total;

	if (likely(known->hash == (uint32_t)(hash >> 16) && total < known->longest))
		return;
	*known = (struct destination){ (uint32_t)(hash >> 16),
				       (uint32_t)min_u64(total + 1, UINT32_MAX) };
	if (ration_allows(&qp->remarks.datagrams, DATAGRAM_BURST, DATAGRAM_INTERVAL,
			  rdmatrace_coarse_clock()))
		add(qp, true)->datagram =
			(struct verbs_datagram){ .dev = qp->sends.device->name,
						 .qpn = qp->sends.qpn,
						 .ah = (uintptr_t)ah,
						 .dest_qpn = qpn & 0xffffff,
						 .qkey = qkey,
						 .total = total,
						 .stack = stack_in_any_context() };
}

static struct verbs_window *add_window(struct qp *qp, enum window_step step, uint32_t rkey)
{
	struct verbs_window *window = &add(qp, false)->window;

	*window = (struct verbs_window){ .dev = qp->sends.device->name,
					 .step = step,
					 .qpn = qp->sends.qpn,
					 .rkey = rkey,
					 .posted = rdmatrace_clock(),
					 .stack = stack_in_any_context() };
	return window;
}

/* The provider may refuse the request without following its pointers. */
void remark_bind(struct qp *qp, const struct ibv_mw *window, uint32_t rkey,
		 const struct ibv_mw_bind_info *to)
{
	if (!window || !is_readable(window, sizeof(*window)) || !to ||
	    !is_readable(to, sizeof(*to)))
		return;
	struct verbs_window *told =
		add_window(qp, WINDOW_BIND, (window->rkey & ~(uint32_t)KEY_TAG) | (rkey & KEY_TAG));

	told->type = window->type;
	told->lkey = to->mr && is_readable(to->mr, sizeof(*to->mr)) ? to->mr->lkey : 0;
	told->addr = to->addr;
	told->length = to->length;
	told->access = to->mw_access_flags;
}

void remark_invalidation(struct qp *qp, enum window_step step, uint32_t rkey)
{
	add_window(qp, step, rkey);
}
