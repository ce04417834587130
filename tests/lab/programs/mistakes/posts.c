/* Requests that a queue refuses. The twins go exactly to each limit. */
#include <stdlib.h>

#include "cases.h"
#include "ends.h"

enum { SGES = 11, INLINE_BYTES = 300, LIST = 48 };

static void fill_sges(const struct end *end, struct ibv_sge *sges)
{
	for (int i = 0; i < SGES; i++)
		sges[i] = first_bytes(end, 8);
}

/* What a Write may get wrong, through either interface. */
struct attempt {
	struct end *end;
	struct target to;
	struct ibv_sge sges[SGES];
	uint32_t sge_count;
	bool is_inline, is_atomic;
};

static struct attempt prepare(const char *function, bool builders)
{
	struct end *a = END(.builders = builders), *b = END(.access = IBV_ACCESS_REMOTE_ATOMIC);
	struct attempt it = { .end = a, .to = target_of(b->mr), .sge_count = 1 };

	fill_sges(a, it.sges);
	if (making("send-in-rtr") || making("wr-in-init")) {
		bring_up(a, builders ? IBV_QPS_INIT : IBV_QPS_RTR);
		blame(function, a->qpn, 0, "%s RTS", builders ? "INIT" : "RTR");
		return it;
	}
	join(a, b);
	if (is("send-sges") || is("wr-sges")) {
		it.sge_count = healthy ? a->cap.max_send_sge : SGES;
		blame(function, a->qpn, 0, "max_send_sge %d %u", SGES, a->cap.max_send_sge);
	} else if (is("send-inline") || is("wr-inline")) {
		it.is_inline = true;
		it.sges[0].length = healthy ? a->cap.max_inline_data : INLINE_BYTES;
		blame(function, a->qpn, 0, "max_inline_data %d %u", INLINE_BYTES,
		      a->cap.max_inline_data);
	} else if (is("atomic-misaligned") || is("wr-atomic-misaligned")) {
		it.is_atomic = true;
		it.to.address += healthy ? 8 : 4;
		blame(function, a->qpn, 0, "0x%lx 8", it.to.address);
	}
	return it;
}

static int post_one(void)
{
	struct attempt it = prepare(__func__, false);
	struct ibv_send_wr *bad, request = a_write(it.to);
	int error;

	request.sg_list = it.sges;
	request.num_sge = (int)it.sge_count;
	request.send_flags |= it.is_inline ? IBV_SEND_INLINE : 0;
	if (it.is_atomic) {
		request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
		request.wr.atomic.compare_add = 1;
		request.wr.atomic.rkey = it.to.rkey;
	}
	error = ibv_post_send(it.end->qp, &request, &bad);
	return error ? error : reap(it.end);
}

static int build_one(void)
{
	struct attempt it = prepare(__func__, true);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(it.end->qp);
	int error;

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED | (it.is_inline ? IBV_SEND_INLINE : 0);
	if (it.is_atomic)
		ibv_wr_atomic_fetch_add(qp, it.to.rkey, it.to.address, 1);
	else
		ibv_wr_rdma_write(qp, it.to.rkey, it.to.address);
	if (it.is_inline)
		ibv_wr_set_inline_data(qp, it.end->buffer, it.sges[0].length);
	else
		ibv_wr_set_sge_list(qp, it.sge_count, it.sges);
	error = ibv_wr_complete(qp);
	return error ? error : reap(it.end);
}

/*
 * Soft-RoCE frees a slot when its request is acknowledged, so only one long list fills the queue.
 * The twin of sq-full posts lists that fit, each with a signalled end. The other twin is refused,
 * polls, and goes on.
 */
static int post_list(void)
{
	struct end *a = END(0), *b = END(0);
	struct ibv_sge sge = first_bytes(a, 256);
	struct ibv_send_wr list[LIST], *bad;
	bool signal_all = is("sq-full-signalled");
	int batch = healthy && !signal_all ? LIST / 2 : LIST, error = 0;

	join(a, b);
	for (int i = 0; i < LIST; i++) {
		bool last = (i + 1) % batch == 0;

		list[i] = a_write(target_of(b->mr));
		if (!signal_all && !(healthy && last))
			list[i] = unsignalled(list[i]);
		list[i].wr_id = (uint64_t)i;
		list[i].next = last ? NULL : &list[i + 1];
		list[i].sg_list = &sge;
		list[i].num_sge = 1;
	}
	blame(__func__, a->qpn, 0, "%u%s", a->cap.max_send_wr, signal_all ? "" : " signal");
	for (int next = 0; next < LIST && (healthy || !error);) {
		int stop;

		error = abs(ibv_post_send(a->qp, &list[next], &bad));
		stop = error ? (int)(bad - list) : (next / batch + 1) * batch;
		for (; healthy && next < stop; next++)
			MUST(!(list[next].send_flags & IBV_SEND_SIGNALED) || !reap(a));
		next = stop;
	}
	return error;
}

static int build_list(void)
{
	struct end *a = END(.builders = true), *b = END(0);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a->qp);
	uint32_t count = healthy ? a->cap.max_send_wr : LIST;
	int error;

	join(a, b);
	ibv_wr_start(qp);
	for (uint32_t i = 1; i <= count; i++) {
		qp->wr_id = i;
		qp->wr_flags = i == count ? IBV_SEND_SIGNALED : 0;
		ibv_wr_rdma_write(qp, b->mr->rkey, (uintptr_t)b->buffer);
		ibv_wr_set_sge(qp, a->mr->lkey, (uintptr_t)a->buffer, 64);
	}
	blame(__func__, a->qpn, 0, "%u", a->cap.max_send_wr);
	error = ibv_wr_complete(qp);
	return error ? error : reap(a);
}

static int post_receives(void)
{
	struct end *end = END(.own_srq = is("srq-full"));
	struct ibv_sge sges[SGES];
	struct ibv_recv_wr *bad, receive = { .sg_list = sges, .num_sge = 1 };
	int count = 1, error = 0;

	fill_sges(end, sges);
	if (!making("recv-in-reset"))
		bring_up(end, IBV_QPS_INIT);
	if (is("recv-in-reset")) {
		blame(__func__, end->qpn, 0, "RESET");
	} else if (is("recv-sges")) {
		receive.num_sge = healthy ? (int)end->cap.max_recv_sge : SGES;
		blame(__func__, end->qpn, 0, "max_recv_sge %d %u", SGES, end->cap.max_recv_sge);
	} else {
		count = healthy ? DEPTH : LIST;
		blame(__func__, end->srq ? 0 : end->qpn, 0, "%d", DEPTH);
	}
	for (; count && !error; count--, receive.wr_id++)
		error = end->srq ? ibv_post_srq_recv(end->srq, &receive, &bad)
				 : ibv_post_recv(end->qp, &receive, &bad);
	return abs(error);
}

const struct mistake post_mistakes[] = {
	{ "send-in-rtr", post_one, EINVAL, REFUSED(ibv_post_send) },
	{ "send-sges", post_one, EINVAL, REFUSED(ibv_post_send) },
	{ "send-inline", post_one, EINVAL, REFUSED(ibv_post_send) },
	{ "atomic-misaligned", post_one, EINVAL, REFUSED(ibv_post_send) },
	{ "sq-full", post_list, ENOMEM, REFUSED(ibv_post_send) },
	{ "sq-full-signalled", post_list, ENOMEM, REFUSED(ibv_post_send) },
	{ "wr-in-init", build_one, EINVAL, REFUSED(ibv_wr_complete) },
	{ "wr-sges", build_one, ENOSPC, REFUSED(ibv_wr_complete) },
	{ "wr-inline", build_one, ENOSPC, REFUSED(ibv_wr_complete) },
	{ "wr-atomic-misaligned", build_one, IBV_WC_REM_INV_REQ_ERR, "completion-error", NULL },
	{ "wr-sq-full", build_list, ENOSPC, REFUSED(ibv_wr_complete) },
	{ "recv-in-reset", post_receives, EINVAL, REFUSED(ibv_post_recv) },
	{ "recv-sges", post_receives, EINVAL, REFUSED(ibv_post_recv) },
	{ "rq-full", post_receives, ENOMEM, REFUSED(ibv_post_recv) },
	{ "srq-full", post_receives, ENOMEM, REFUSED(ibv_post_srq_recv) },
	{ 0 },
};
