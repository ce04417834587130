/* ibv_modify_qp: what a QP is connected to, what a reset drops, and what was refused. */
#include "verbs/address.h"
#include "verbs/call.h"
#include "verbs/completion.h"
#include "verbs/cq.h"
#include "verbs/due.h"
#include "verbs/events.h"
#include "verbs/post.h"
#include "verbs/rings.h"
#include "verbs/survey.h"
#include "verbs/traffic.h"

static void apply_path(struct connection *to, struct ibv_context *verbs,
		       const struct ibv_ah_attr *path)
{
	to->dest_lid = path->dlid;
	to->gid = to->dest_gid = (union ibv_gid){ 0 };
	if (!path->is_global)
		return;
	to->dest_gid = path->grh.dgid;
	connection_set_gid_index(to, verbs, path->grh.sgid_index);
}

static void apply(struct connection *to, struct ibv_context *verbs, const struct ibv_qp_attr *attr,
		  int mask)
{
	if (mask & IBV_QP_STATE)
		connection_set_state(to, attr->qp_state);
	if (mask & IBV_QP_PORT)
		connection_set_port(to, verbs, attr->port_num);
	if (mask & IBV_QP_AV)
		apply_path(to, verbs, &attr->ah_attr);
	if (mask & IBV_QP_ACCESS_FLAGS)
		to->access = attr->qp_access_flags;
	if (mask & IBV_QP_DEST_QPN)
		to->dest_qpn = attr->dest_qp_num & 0xffffff;
	if (mask & IBV_QP_SQ_PSN)
		to->psn = attr->sq_psn & 0xffffff;
	if (mask & IBV_QP_RQ_PSN)
		to->dest_psn = attr->rq_psn & 0xffffff;
	if (mask & IBV_QP_TIMEOUT)
		to->timeout = attr->timeout;
	if (mask & IBV_QP_RETRY_CNT)
		to->retry_cnt = attr->retry_cnt;
	if (mask & IBV_QP_RNR_RETRY)
		to->rnr_retry = attr->rnr_retry;
	if (mask & IBV_QP_MIN_RNR_TIMER)
		to->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IBV_QP_PATH_MTU)
		to->mtu = mtu_bytes(attr->path_mtu);
	if (mask & IBV_QP_MAX_QP_RD_ATOMIC)
		to->rd_atomic = attr->max_rd_atomic;
	if (mask & IBV_QP_MAX_DEST_RD_ATOMIC)
		to->dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IBV_QP_QKEY)
		to->qkey = attr->qkey;
}

/* The members that the mask leaves out may be anything. */
static void list_members(char *text, size_t room, const struct ibv_qp_attr *attr, int mask)
{
	const struct {
		int bit;
		const char *name;
		uint32_t value;
		bool is_hex;
	} members[] = {
		{ IBV_QP_PORT, "port_num", attr->port_num, false },
		{ IBV_QP_PKEY_INDEX, "pkey_index", attr->pkey_index, false },
		{ IBV_QP_ACCESS_FLAGS, "qp_access_flags", attr->qp_access_flags, true },
		{ IBV_QP_QKEY, "qkey", attr->qkey, true },
		{ IBV_QP_PATH_MTU, "path_mtu", attr->path_mtu, false },
		{ IBV_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, true },
		{ IBV_QP_RQ_PSN, "rq_psn", attr->rq_psn, true },
		{ IBV_QP_SQ_PSN, "sq_psn", attr->sq_psn, true },
		{ IBV_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic", attr->max_dest_rd_atomic,
		  false },
		{ IBV_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic, false },
		{ IBV_QP_MIN_RNR_TIMER, "min_rnr_timer", attr->min_rnr_timer, false },
		{ IBV_QP_TIMEOUT, "timeout", attr->timeout, false },
		{ IBV_QP_RETRY_CNT, "retry_cnt", attr->retry_cnt, false },
		{ IBV_QP_RNR_RETRY, "rnr_retry", attr->rnr_retry, false },
		{ IBV_QP_ALT_PATH, "alt_port_num", attr->alt_port_num, false },
	};
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(members) && length < room; i++)
		if (mask & members[i].bit)
			length += (size_t)snprintf(text + length, room - length,
						   members[i].is_hex ? ",%s=0x%x" : ",%s=%u",
						   members[i].name, members[i].value);
}

static void record_refusal(const struct call *call, int error, struct ibv_qp *verbs,
			   const struct ibv_qp_attr *attr, int mask)
{
	const struct qp *qp = qp_of(verbs);
	char members[384] = "";

	if (mask & (IBV_QP_AV | IBV_QP_PORT))
		survey_ports(verbs->context);
	list_members(members, sizeof(members), attr, mask);
	call_record(call, error, 0, "attr_mask=0x%x%s%s%s%s%s%s%s state=%s,qp_type=%s,port=%u",
		    (unsigned)mask, mask & IBV_QP_STATE ? ",qp_state=" : "",
		    mask & IBV_QP_STATE ? qp_state_name(attr->qp_state) : "",
		    mask & IBV_QP_CUR_STATE ? ",cur_qp_state=" : "",
		    mask & IBV_QP_CUR_STATE ? qp_state_name(attr->cur_qp_state) : "", members,
		    mask & IBV_QP_AV ? "," : "",
		    mask & IBV_QP_AV ? path_text(&attr->ah_attr).text : "",
		    qp_state_name(qp && verbs->qp_type == IBV_QPT_RC &&
						  (qp->sends_failed || qp->flushed)
					  ? IBV_QPS_ERR
					  : verbs->state),
		    qp_type_name(verbs->qp_type), qp ? qp->port : 0);
}

static void record_discard(struct qp *qp)
{
	struct queue *sends = &qp->sends, *receives = &qp->receives;

	if (qp->is_stopped || qp->sends_failed || qp->flushed ||
	    !queue_lock(sends, &sends->polling))
		return;
	struct poll poll = { 0 };
	cq_last_poll(qp->send_cq, &poll);
	qp->discard = (struct verbs_discard){
		.dev = sends->device->name,
		.qpn = sends->qpn,
		.sends = signalled_before(sends, UINT64_MAX),
		.receives = (uint32_t)elapsed(receives->completed + receives->discarded,
					      receives->tail),
		.polled = signalled_before(sends, elapsed(SLOW, poll.empty_at)) != 0,
	};
	struct verbs_discard discard = qp->discard;
	lock_drop(&sends->polling);
	if (!discard.sends)
		return;
	discard.stack = rdmatrace_stack();
	trace_verbs_discard(&discard);
	vigil_discarded(qp, discard.sends);
}

static void store(struct qp *qp, const struct connection *connection)
{
	tables_lock();
	qp->connection = *connection;
	struct qp *peer = qp_peer(qp);
	qp->has_local_peer = peer;
	if (peer)
		peer->has_local_peer = true;
	tables_unlock();
	qp->port = connection->port;
	qp->is_stopped = connection->state == IBV_QPS_ERR;
}

struct connection qp_connection(const struct qp *qp)
{
	tables_lock();
	struct connection connection = qp->connection;
	tables_unlock();
	return connection;
}

void qp_moved(struct qp *qp, const struct connection *connection)
{
	if (connection->state == IBV_QPS_RESET) {
		key_uses_write(qp);
		vigil_qp_ending(qp);
		record_discard(qp);
		traffic_end(&qp->sends);
	}
	store(qp, connection);
	qp_record(qp, connection);

	if (connection->state == IBV_QPS_RTR || connection->state == IBV_QPS_RTS)
		pulse_set_up(connection->type == IBV_QPT_UD);
	if (connection->state == IBV_QPS_RTS)
		rnr_start_counting(qp->sends.device, connection->port);
	if (connection->state == IBV_QPS_RESET) {
		qp_give_up_sends(qp);
		queue_discard(&qp->sends);
		queue_discard(&qp->receives);
		qp->flushed = qp->sends_failed = false;
		qp->sends_before = qp->sends.tail;
		traffic_begin(&qp->sends, connection->type == IBV_QPT_UD);
	}
	rings_qp_moved(qp->sends.device, qp->sends.qpn, connection);
}

int hook_ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct qp *qp = qp_of(verbs);
	struct call call = call_begin_on_qp("ibv_modify_qp", verbs);
	enum ibv_qp_state wanted = mask & IBV_QP_STATE ? attr->qp_state : IBV_QPS_UNKNOWN;

	if (qp)
		rings_qp_moving(qp->sends.device, qp->sends.qpn, wanted);
	int error = REAL(ibv_modify_qp)(verbs, attr, mask);
	KEEP_ERRNO;

	/* A retry is for the same state. */
	call.subject |= (uint64_t)wanted << 32;
	if (qp && qp->extended)
		patch_builders(qp, (struct ibv_qp_ex *)verbs);
	if (call_is_news(&call, error_of(error)))
		record_refusal(&call, error_of(error), verbs, attr, mask);
	if (qp && error)
		rings_qp_moved(qp->sends.device, qp->sends.qpn, NULL);
	if (!qp || error)
		return error;
	qp_take_number(qp, verbs->qp_num);
	struct connection connection = qp_connection(qp);
	apply(&connection, verbs->context, attr, mask);
	qp_moved(qp, &connection);
	return error;
}
