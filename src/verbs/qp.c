#include "verbs/qp.h"

#include <arpa/inet.h>

#include "verbs/completion.h"
#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/post.h"

struct table qps_by_address;
static struct table qps_by_number, srqs;
static struct pool qp_pool, srq_pool;

struct qp *qp_numbered(const struct device *device, uint32_t qpn)
{
	return table_get(&qps_by_number, device_key(device, qpn), struct qp, by_number);
}

struct srq *srq_of(const struct ibv_srq *verbs)
{
	return verbs ? table_get(&srqs, (uintptr_t)verbs, struct srq, entry) : NULL;
}

static bool has_gid(const union ibv_gid *gid)
{
	return gid->global.subnet_prefix || gid->global.interface_id;
}

static bool points_at(const struct qp *from, const struct qp *to)
{
	const struct connection *near = &from->connection, *far = &to->connection;

	if (near->dest_qpn != to->sends.qpn)
		return false;
	if (has_gid(&near->dest_gid))
		return memcmp(near->dest_gid.raw, far->gid.raw, sizeof(far->gid.raw)) == 0;
	return near->dest_lid && near->dest_lid == far->lid;
}

const struct qp *qp_peer(const struct qp *qp)
{
	for (const struct device *device = first_device(); device; device = device->next) {
		const struct qp *peer = qp_numbered(device, qp->connection.dest_qpn);
		if (peer && points_at(qp, peer) && points_at(peer, qp))
			return peer;
	}
	return NULL;
}

static const char *gid_text(const union ibv_gid *gid, char text[INET6_ADDRSTRLEN])
{
	return has_gid(gid) ? inet_ntop(AF_INET6, gid->raw, text, INET6_ADDRSTRLEN) : "-";
}

static void record_qp(const struct qp *qp, const struct connection *link)
{
	const struct queue *queue = &qp->sends;
	char gid[INET6_ADDRSTRLEN], dest_gid[INET6_ADDRSTRLEN];

	EMIT(verbs_qp, .dev = queue->device->name, .qpn = queue->qpn, .pd = queue->domain.id,
	     .srq = queue->srq, .srq_pd = link->srq_pd, .type = link->type, .state = link->state,
	     .access = link->access, .port = link->port, .lid = link->lid,
	     .gid = gid_text(&link->gid, gid), .psn = link->psn, .dest_qpn = link->dest_qpn,
	     .dest_lid = link->dest_lid, .dest_gid = gid_text(&link->dest_gid, dest_gid),
	     .dest_psn = link->dest_psn, .timeout = link->timeout, .retry_cnt = link->retry_cnt,
	     .rnr_retry = link->rnr_retry, .min_rnr_timer = link->min_rnr_timer,
	     .pd_handle = queue->domain.handle, .pd_imported = queue->domain.is_imported);
}

static struct qp *follow(struct ibv_qp *verbs, const struct ibv_qp_cap *cap, int signals_all)
{
	struct context *context = context_of(verbs->context);
	struct qp *qp = context ? pool_get(&qp_pool, sizeof(*qp)) : NULL;

	if (!qp)
		return NULL;
	struct queue_setup setup = { .device = context->device,
				     .domain = domain_of(verbs->pd),
				     .srq = (uintptr_t)verbs->srq,
				     .qpn = verbs->qp_num,
				     .max_requests = cap->max_send_wr,
				     .max_sges = cap->max_send_sge };
	struct domain srq_domain = domain_of(verbs->srq ? verbs->srq->pd : NULL);

	qp->stalls = qp->late_polls = qp->rnr_refusals = (struct ration){ 0 };
	queue_open(&qp->sends, &setup);
	setup.max_requests = cap->max_recv_wr;
	setup.max_sges = cap->max_recv_sge;
	setup.is_absent = verbs->srq;
	queue_open(&qp->receives, &setup);
	qp->max_inline = cap->max_inline_data;
	qp->signals_all = signals_all;
	qp->unordered = verbs->qp_type == IBV_QPT_DRIVER;
	qp->srq = srq_of(verbs->srq);
	qp->send_cq = verbs->send_cq;
	qp->recv_cq = verbs->recv_cq;
	qp->flushed = qp->sends_failed = false;
	qp->extended = false;
	qp->building = NULL;
	qp->in_batch = false;
	qp->connection =
		(struct connection){ .type = verbs->qp_type,
				     .state = verbs->state,
				     .srq_pd = srq_domain.is_imported ? 0 : srq_domain.id };
	record_qp(qp, &qp->connection);
	tables_lock();
	qp->context = context;
	table_add(&qps_by_address, &qp->by_address, (uintptr_t)verbs);
	table_add(&qps_by_number, &qp->by_number, device_key(context->device, verbs->qp_num));
	tables_unlock();
	return qp;
}

struct ibv_qp *qp_follow(struct ibv_qp *verbs, const struct ibv_qp_init_attr *attr)
{
	KEEP_ERRNO;

	if (verbs)
		follow(verbs, &attr->cap, attr->sq_sig_all);
	return verbs;
}

struct ibv_qp *qp_follow_extended(struct ibv_qp *verbs, const struct ibv_qp_init_attr_ex *attr)
{
	KEEP_ERRNO;
	struct qp *qp = verbs ? follow(verbs, &attr->cap, attr->sq_sig_all) : NULL;

	if (qp && (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)) {
		qp->extended = true;
		qp->send_ops = attr->send_ops_flags;
		patch_builders(qp, (struct ibv_qp_ex *)verbs);
	}
	return verbs;
}

struct ibv_qp *hook_ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return qp_follow(REAL(ibv_create_qp)(pd, attr), attr);
}

struct ibv_qp *traced_create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr)
{
	return qp_follow_extended(context_of(verbs)->extended.create_qp_ex(verbs, attr), attr);
}

static void apply_path(struct connection *to, struct ibv_context *verbs,
		       const struct ibv_ah_attr *path)
{
	to->dest_lid = path->dlid;
	to->gid = to->dest_gid = (union ibv_gid){ 0 };
	if (!path->is_global)
		return;
	to->dest_gid = path->grh.dgid;
	if (REAL(ibv_query_gid)(verbs, to->port, path->grh.sgid_index, &to->gid) != 0)
		to->gid = (union ibv_gid){ 0 };
}

static void apply(struct connection *to, struct ibv_context *verbs, const struct ibv_qp_attr *attr,
		  int mask)
{
	if (mask & IBV_QP_STATE) {
		if (attr->qp_state == IBV_QPS_RESET)
			*to = (struct connection){ .type = to->type, .srq_pd = to->srq_pd };
		to->state = attr->qp_state;
	}
	if (mask & IBV_QP_PORT) {
		struct ibv_port_attr port = { 0 };
		to->port = attr->port_num;
		to->lid = REAL(ibv_query_port)(verbs, to->port, &port) == 0 ? port.lid : 0;
	}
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
}

static void give_up_sends(struct qp *qp)
{
	struct poll poll;

	if (cq_last_poll(load_relaxed(&qp->send_cq), &poll))
		completion_abandoned(&poll, qp);
}

int hook_ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct qp *qp = qp_of(verbs);
	int error = REAL(ibv_modify_qp)(verbs, attr, mask);
	KEEP_ERRNO;

	if (qp && qp->extended)
		patch_builders(qp, (struct ibv_qp_ex *)verbs);
	if (!qp || error)
		return error;
	tables_lock();
	struct connection connection = qp->connection;
	tables_unlock();
	apply(&connection, verbs->context, attr, mask);
	tables_lock();
	qp->connection = connection;
	tables_unlock();
	qp->port = connection.port;
	record_qp(qp, &connection);

	if (connection.state == IBV_QPS_RTS)
		rnr_start_counting(qp->sends.device, connection.port);
	if (connection.state == IBV_QPS_RESET) {
		give_up_sends(qp);
		queue_discard(&qp->sends);
		queue_discard(&qp->receives);
		qp->flushed = qp->sends_failed = false;
	}
	return error;
}

static void record_end(struct qp *qp)
{
	give_up_sends(qp);
	if (qp->receives.requests)
		record_receives(&qp->receives);
	if (qp->sends.requests)
		EMIT(verbs_qp_destroy, .dev = qp->sends.device->name, .qpn = qp->sends.qpn);
}

static void forget_qp(struct qp *qp)
{
	abandon_batch(qp);
	bool is_idle = queue_close(&qp->receives);
	is_idle &= queue_close(&qp->sends);
	tables_lock();
	qp->context = NULL;
	table_remove(&qps_by_address, &qp->by_address);
	table_remove(&qps_by_number, &qp->by_number);
	if (is_idle)
		pool_put(&qp_pool, &qp->pooled);
	tables_unlock();
}

int hook_ibv_destroy_qp(struct ibv_qp *verbs)
{
	struct qp *qp = qp_of(verbs);

	if (!qp)
		return REAL(ibv_destroy_qp)(verbs);
	/* First, as its number may be another QP's before the call returns. */
	record_end(qp);
	int error = REAL(ibv_destroy_qp)(verbs);
	KEEP_ERRNO;
	if (error)
		record_qp(qp, &qp->connection);
	else
		forget_qp(qp);
	return error;
}

static struct ibv_srq *follow_srq(struct ibv_srq *verbs, const struct ibv_srq_attr *attr)
{
	KEEP_ERRNO;
	struct context *context = verbs ? context_of(verbs->context) : NULL;
	struct srq *srq = context ? pool_get(&srq_pool, sizeof(*srq)) : NULL;

	if (!srq)
		return verbs;
	queue_open(&srq->receives, &(struct queue_setup){ .device = context->device,
							  .domain = domain_of(verbs->pd),
							  .srq = (uintptr_t)verbs,
							  .max_requests = attr->max_wr,
							  .max_sges = attr->max_sge });
	tables_lock();
	srq->context = context;
	table_add(&srqs, &srq->entry, (uintptr_t)verbs);
	tables_unlock();
	return verbs;
}

struct ibv_srq *hook_ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	return follow_srq(REAL(ibv_create_srq)(pd, attr), &attr->attr);
}

struct ibv_srq *traced_create_srq_ex(struct ibv_context *verbs, struct ibv_srq_init_attr_ex *attr)
{
	return follow_srq(context_of(verbs)->extended.create_srq_ex(verbs, attr), &attr->attr);
}

static void forget_srq(struct srq *srq)
{
	if (srq->receives.requests)
		record_receives(&srq->receives);
	bool is_idle = queue_close(&srq->receives);
	tables_lock();
	srq->context = NULL;
	table_remove(&srqs, &srq->entry);
	if (is_idle)
		pool_put(&srq_pool, &srq->pooled);
	tables_unlock();
}

int hook_ibv_destroy_srq(struct ibv_srq *verbs)
{
	struct srq *srq = srq_of(verbs);
	int error = REAL(ibv_destroy_srq)(verbs);
	KEEP_ERRNO;

	if (srq && !error)
		forget_srq(srq);
	return error;
}

void qps_close(const struct context *context)
{
	pool_for_each(&qp_pool, struct qp, qp) {
		if (qp->context == context) {
			record_end(qp);
			forget_qp(qp);
		}
	}
	pool_for_each(&srq_pool, struct srq, srq)
		if (srq->context == context)
			forget_srq(srq);
}

/* A program that times out often just exits. */
__attribute__((destructor)) static void give_up_all_sends(void)
{
	pool_for_each(&qp_pool, struct qp, qp)
		if (qp->context)
			give_up_sends(qp);
}

void qps_disown(void)
{
	pool_for_each(&qp_pool, struct qp, qp) {
		queue_disown(&qp->sends);
		queue_disown(&qp->receives);
		qp->in_batch = false;
	}
	pool_for_each(&srq_pool, struct srq, srq)
		queue_disown(&srq->receives);
}
