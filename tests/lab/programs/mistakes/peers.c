/* Two ends that disagree, or a receiver that is not ready for what is sent. */
#include "cases.h"
#include "ends.h"

enum { PSN = 5000 };

#define BLAME(words, ...) blame("bring_up", a->qpn, 0, "0x%x 0x%x " words, a->qpn, __VA_ARGS__)

/* For a request that will get no answer. Soft-RoCE takes a retry_cnt of 7 as no limit. */
static void retry_briefly(struct end *end, bool for_ever)
{
	end->path.timeout = healthy ? end->path.timeout : 13;
	end->path.retry_cnt = for_ever ? 7 : 2;
}

static int move_page(struct end *a, struct ibv_send_wr request)
{
	post_request(a, request, PAGE);
	return a->path.retry_cnt == 7 ? reap_if_healthy(a) : reap(a);
}

static int write_to(struct end *a, struct end *b)
{
	return move_page(a, a_write(target_of(b->mr)));
}

/* On Soft-RoCE a Read fails only where the peer's MTU is the smaller. */
static int differ_in_mtu(void)
{
	struct end *a = END(0), *b = END(0);
	bool reads = is("mtu-read") || is("mtu-read-for-ever");
	int status;

	a->path.path_mtu = IBV_MTU_512;
	b->path.path_mtu = healthy ? IBV_MTU_512 : reads ? IBV_MTU_256 : IBV_MTU_1024;
	if (reads)
		retry_briefly(a, is("mtu-read-for-ever"));
	join(a, b);
	BLAME("512 %d", b->qpn, 128 << b->path.path_mtu);
	if (is("mtu-mismatch"))
		return write_to(a, b);
	if (is("mtu-send")) {
		post_receive(b, PAGE);
		status = perform(a, a_send(), PAGE);
		return status ? status : reap(b);
	}
	return move_page(a, a_read(target_of(b->mr)));
}

static int differ_in_psn(void)
{
	struct end *a = END(0), *b = END(0);

	a->path.rq_psn = b->path.sq_psn = 300;
	a->path.sq_psn = b->path.rq_psn = PSN;
	if (making("psn-behind"))
		b->path.rq_psn += 2000;
	else if (!healthy)
		a->path.sq_psn += 2000;
	retry_briefly(a, is("psn-for-ever"));
	join(a, b);
	BLAME("sq_psn rq_psn %u %u", b->qpn, a->path.sq_psn, b->path.rq_psn);
	return write_to(a, b);
}

/* The peer answers to a third QP. In the twin it did so until it was reset. */
static int differ_in_qpn(void)
{
	struct end *a = END(0), *b = END(0), *third = END(0);

	retry_briefly(a, false);
	b->path.dest_qp_num = third->qpn;
	bring_up(b, IBV_QPS_RTS);
	if (healthy)
		set_state(b, IBV_QPS_RESET);
	join(a, b);
	BLAME("dest_qp_num 0x%x", b->qpn, third->qpn);
	return write_to(a, b);
}

/* The peer uses the port's link-local address, and expects packets from there. */
static int differ_in_gid(void)
{
	struct end *a = END(0), *b = END(0);

	retry_briefly(a, false);
	if (!healthy) {
		b->path.ah_attr.grh.sgid_index = 0;
		MUST(!ibv_query_gid(context, 1, 0, &b->path.ah_attr.grh.dgid));
	}
	join(a, b);
	BLAME("GID", b->qpn);
	return write_to(a, b);
}

/* The twin's depths differ too, in the direction that is safe. */
static int differ_in_read_depth(void)
{
	struct end *a = END(0), *b = END(0);

	b->path.max_dest_rd_atomic = healthy ? 16 : 0;
	join(a, b);
	BLAME("max_dest_rd_atomic 0", b->qpn);
	return perform(a, a_read(target_of(b->mr)), 64);
}

static int differ_in_type(void)
{
	struct end *a = END(.type = healthy ? IBV_QPT_UC : IBV_QPT_RC),
		   *b = END(.type = IBV_QPT_UC);
	int status;

	retry_briefly(a, false);
	join(a, b);
	blame("make_qp", a->qpn, 0, "0x%x 0x%x RC UC", a->qpn, b->qpn);
	post_receive(b, 64);
	status = perform(a, a_send(), 64);
	return status ? status : reap(b);
}

/* A QP that only answers needs RTR, and no more. */
static int leave_peer_behind(void)
{
	struct end *a = END(0), *b = END(0);

	retry_briefly(a, is("peer-in-init-for-ever"));
	a->path.dest_qp_num = b->qpn;
	b->path.dest_qp_num = a->qpn;
	bring_up(a, IBV_QPS_RTS);
	bring_up(b, healthy ? IBV_QPS_RTR : IBV_QPS_INIT);
	BLAME("INIT", b->qpn);
	return write_to(a, b);
}

static int receive_too_little(void)
{
	struct end *a = END(0), *b = END(0);
	int status;

	join(a, b);
	post_receive(b, healthy ? 900 : 600);
	status = perform(a, a_send(), 900);
	if (is("recv-short"))
		MUST(reap(b) == (healthy ? IBV_WC_SUCCESS : IBV_WC_LOC_QP_OP_ERR));
	blame("post_receive", is("recv-short") ? b->qpn : a->qpn, 0, "900 600 300");
	return status;
}

/* A busy client takes all of a shared queue's receives, and a quiet one's send fails. */
static int drain_srq(void)
{
	struct end *first = END(.own_srq = true), *second = END(.srq = first->srq);
	struct end *busy = END(0), *quiet = END(0);
	int receives = 6, status;

	quiet->path.rnr_retry = 3;
	join(busy, first);
	join(quiet, second);
	for (int i = 0; i < receives; i++)
		post_receive(first, 512);
	for (int i = 0; i < receives; i++)
		MUST(!perform(busy, a_send(), 100) && !reap(first));
	if (healthy)
		post_receive(first, 512);
	blame("make_srq", quiet->qpn, 0, "SRQ 0x%x", second->qpn);
	status = perform(quiet, a_send(), 100);
	return status ? status : reap(second);
}

/* Each of these succeeds at the sender, and nothing arrives. */
static int send_datagram(void)
{
	struct end *a = END(.type = IBV_QPT_UD), *b = END(.type = IBV_QPT_UD);
	struct ibv_send_wr request = a_send();
	struct ibv_port_attr port;
	uint32_t bytes = 200, grh = sizeof(struct ibv_grh), mtu;

	MUST(!ibv_query_port(context, 1, &port));
	mtu = 128U << port.active_mtu;
	a->path.qkey = 0x1111;
	join(a, b);
	MUST(request.wr.ud.ah = a->ah = ibv_create_ah(pd, &a->path.ah_attr));
	request.wr.ud.remote_qpn = b->qpn;
	request.wr.ud.remote_qkey = making("ud-qkey") ? a->path.qkey : QKEY;
	if (is("ud-qkey")) {
		blame("post_request", a->qpn, 0, "0x%x 0x%x 0x1111 0x%x", a->qpn, b->qpn, QKEY);
	} else if (is("ud-grh")) {
		blame("post_receive", a->qpn, 0, "%u %u", bytes, grh);
	} else {
		bytes = healthy ? mtu : 5000;
		blame("post_request", a->qpn, 0, "%u %u", bytes, mtu);
	}
	post_receive(b, making("ud-grh") ? bytes : bytes + grh);
	MUST(!perform(a, request, bytes));
	return reap_if_healthy(b);
}

const struct mistake peer_mistakes[] = {
	{ "mtu-mismatch", differ_in_mtu, IBV_WC_REM_INV_REQ_ERR, "qp-mismatch", NULL },
	{ "mtu-send", differ_in_mtu, IBV_WC_REM_INV_REQ_ERR, "qp-mismatch", NULL },
	{ "mtu-read", differ_in_mtu, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "mtu-read-for-ever", differ_in_mtu, NOTHING, "qp-mismatch", NULL },
	{ "psn-ahead", differ_in_psn, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "psn-behind", differ_in_psn, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "psn-for-ever", differ_in_psn, NOTHING, "qp-mismatch", NULL },
	{ "dest-qpn", differ_in_qpn, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "dest-gid", differ_in_gid, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "read-depth", differ_in_read_depth, IBV_WC_REM_INV_REQ_ERR, "qp-mismatch", NULL },
	{ "peer-type", differ_in_type, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "peer-in-init", leave_peer_behind, IBV_WC_RETRY_EXC_ERR, "qp-mismatch", NULL },
	{ "peer-in-init-for-ever", leave_peer_behind, NOTHING, "qp-mismatch", NULL },
	{ "recv-short", receive_too_little, IBV_WC_REM_OP_ERR, "completion-error", NULL },
	{ "recv-short-unpolled", receive_too_little, IBV_WC_REM_OP_ERR, "completion-error", NULL },
	{ "srq-dry", drain_srq, IBV_WC_RNR_RETRY_EXC_ERR, "rnr-exhausted", NULL },
	{ "ud-qkey", send_datagram, NOTHING, "qp-mismatch", NULL },
	{ "ud-grh", send_datagram, NOTHING, "qp-mismatch", NULL },
	{ "ud-mtu", send_datagram, NOTHING, "qp-mismatch", NULL },
	{ 0 },
};
