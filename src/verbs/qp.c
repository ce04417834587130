#include "verbs/qp.h"

#include <inttypes.h>

#include "verbs/address.h"
#include "verbs/async.h"
#include "verbs/completion.h"
#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/object.h"
#include "verbs/post.h"
#include "verbs/rings.h"
#include "verbs/seals.h"
#include "verbs/srq.h"
#include "verbs/traffic.h"

struct table qps_by_address, qps_by_number;
struct pool qp_pool;

uint64_t qps_ever(void)
{
	return load_relaxed(&qp_pool.count);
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

struct qp *qp_peer(const struct qp *qp)
{
	for (const struct device *device = first_device(); device; device = device->next) {
		struct qp *peer = qp_numbered(device, qp->connection.dest_qpn);
		if (peer && points_at(qp, peer) && points_at(peer, qp))
			return peer;
	}
	return NULL;
}

struct qp *qp_local_peer(const struct qp *qp)
{
	if (!qp->has_local_peer)
		return NULL;
	tables_lock();
	struct qp *peer = qp_peer(qp);
	tables_unlock();
	return peer;
}

struct qp_identity qp_identity_of(const struct qp *qp)
{
	const struct queue *queue = &qp->sends;

	return (struct qp_identity){ .device = queue->device,
				     .qpn = queue->qpn,
				     .domain = queue->domain,
				     .srq = queue->srq,
				     .send_cq = (uintptr_t)load_relaxed(&qp->send_cq),
				     .recv_cq = (uintptr_t)load_relaxed(&qp->recv_cq) };
}

static bool awaits_number(const struct qp *qp)
{
	return qp->connection.type == QPT_DCT && !qp->sends.qpn;
}

void qp_record(const struct qp *qp, const struct connection *link)
{
	const struct qp_identity identity = qp_identity_of(qp);

	if (!awaits_number(qp))
		connection_record(&identity, link);
}

void qp_take_number(struct qp *qp, uint32_t qpn)
{
	if (!qpn || !awaits_number(qp))
		return;
	tables_lock();
	qp->sends.qpn = qp->receives.qpn = qpn;
	table_remove(&qps_by_number, &qp->by_number);
	table_add(&qps_by_number, &qp->by_number, device_key(qp->sends.device, qpn));
	struct connection connection = qp->connection;
	tables_unlock();
	qp_record(qp, &connection);
	qp_begin_counting(qp);
}

void qp_begin_counting(const struct qp *qp)
{
	bool is_datagram = qp->connection.type == IBV_QPT_UD;

	pulse_set_up(is_datagram);
	traffic_begin(&qp->sends, is_datagram);
}

static struct qp *follow(struct ibv_qp *verbs, const struct ibv_qp_cap *cap, int signals_all,
			 uint32_t type)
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
				     .max_sges = cap->max_send_sge,
				     .is_sealed = rdmatrace_checks_buffers() };
	struct domain srq_domain = domain_of(verbs->srq ? verbs->srq->pd : NULL);

	qp->stalls = qp->late_polls = qp->rnr_refusals = qp->changed_buffers = (struct ration){ 0 };
	qp->discard.sends = 0;
	qp->doubtful_change.total = 0;
	/* A forked child has a private copy of the place that its parent had. */
	if (qp->counted_by != rdmatrace_pid())
		qp->sends.traffic = traffic_take_place();
	qp->counted_by = rdmatrace_pid();
	queue_open(&qp->sends, &setup);
	setup.max_requests = cap->max_recv_wr;
	setup.max_sges = cap->max_recv_sge;
	setup.is_absent = verbs->srq;
	setup.is_sealed = false;
	queue_open(&qp->receives, &setup);
	qp->max_inline = cap->max_inline_data;
	qp->signals_all = signals_all;
	qp->unordered = verbs->qp_type == IBV_QPT_DRIVER;
	qp->srq = srq_of(verbs->srq);
	qp->send_cq = verbs->send_cq;
	qp->recv_cq = verbs->recv_cq;
	qp->flushed = qp->sends_failed = qp->is_stopped = qp->has_local_peer = false;
	qp->sends_before = 0;
	qp->async_taken = 0;
	qp->groups = 0;
	qp->key_uses = (struct key_uses){ 0 };
	qp->is_datagram = remarks_open(qp, verbs->qp_type == IBV_QPT_UD);
	qp->extended = false;
	qp->building = NULL;
	qp->in_batch = false;
	qp->connection =
		(struct connection){ .type = type ? type : verbs->qp_type,
				     .state = verbs->state,
				     .srq_pd = srq_domain.is_imported ? 0 : srq_domain.id };
	qp_record(qp, &qp->connection);
	if (!awaits_number(qp))
		EMIT(verbs_qp_size, .dev = context->device->name, .qpn = verbs->qp_num,
		     .send_wr = cap->max_send_wr, .send_sge = cap->max_send_sge,
		     .recv_wr = verbs->srq ? 0 : cap->max_recv_wr,
		     .recv_sge = verbs->srq ? 0 : cap->max_recv_sge,
		     .inline_data = cap->max_inline_data);
	qp_begin_counting(qp);
	if (verbs->qp_type != IBV_QPT_UD) {
		cq_serves_connection(verbs->send_cq);
		cq_serves_connection(verbs->recv_cq);
	}
	tables_lock();
	qp->context = context;
	table_add(&qps_by_address, &qp->by_address, (uintptr_t)verbs);
	table_add(&qps_by_number, &qp->by_number, device_key(context->device, verbs->qp_num));
	tables_unlock();
	return qp;
}

/* The extended attributes begin as the plain ones do. */
static struct qp *made(const char *call_name, struct ibv_context *context, struct ibv_qp *verbs,
		       const struct ibv_qp_init_attr *attr, const char *more, uint32_t type)
{
	struct call call = call_begin_making(call_name, context, "qp");
	const struct ibv_qp_cap *cap = &attr->cap;

	call_made(&call, verbs,
		  "qp_type=%s,max_send_wr=%u,max_recv_wr=%u,max_send_sge=%u,max_recv_sge=%u,"
		  "max_inline_data=%u,send_cq=0x%" PRIxPTR ",recv_cq=0x%" PRIxPTR ",srq=0x%" PRIxPTR
		  "%s",
		  qp_type_name(attr->qp_type), cap->max_send_wr, cap->max_recv_wr,
		  cap->max_send_sge, cap->max_recv_sge, cap->max_inline_data,
		  (uintptr_t)attr->send_cq, (uintptr_t)attr->recv_cq, (uintptr_t)attr->srq, more);
	return verbs ? follow(verbs, cap, attr->sq_sig_all, type) : NULL;
}

struct ibv_qp *qp_made(const char *call_name, struct ibv_context *context, struct ibv_qp *verbs,
		       const struct ibv_qp_init_attr *attr)
{
	KEEP_ERRNO;

	made(call_name, context, verbs, attr, "", 0);
	return verbs;
}

struct ibv_qp *qp_made_extended(const char *call_name, struct ibv_context *context,
				struct ibv_qp *verbs, const struct ibv_qp_init_attr_ex *attr,
				uint32_t type)
{
	KEEP_ERRNO;
	bool has_builders = attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	struct ibv_qp_init_attr plain;
	char more[96];

	memcpy(&plain, attr, sizeof(plain));
	snprintf(more, sizeof(more), ",comp_mask=0x%x,create_flags=0x%x,send_ops_flags=0x%" PRIx64,
		 attr->comp_mask,
		 attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS ? attr->create_flags : 0,
		 has_builders ? attr->send_ops_flags : 0);
	struct qp *qp = made(call_name, context, verbs, &plain, more, type);
	if (qp && has_builders) {
		qp->extended = true;
		qp->send_ops = attr->send_ops_flags;
		patch_builders(qp, (struct ibv_qp_ex *)verbs);
	}
	return verbs;
}

struct ibv_qp *hook_ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return qp_made("ibv_create_qp", pd->context, REAL(ibv_create_qp)(pd, attr), attr);
}

struct ibv_qp *traced_create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr)
{
	return qp_made_extended("ibv_create_qp_ex", verbs,
				context_of(verbs)->extended.create_qp_ex(verbs, attr), attr, 0);
}

void qp_give_up_sends(struct qp *qp)
{
	struct poll poll;

	seals_settle(qp);
	if (cq_last_poll(load_relaxed(&qp->send_cq), &poll))
		completion_abandoned(&poll, qp);
}

static bool is_polled_directly(const struct queue *queue, const struct ibv_cq *verbs)
{
	const struct cq *cq = verbs ? cq_of(verbs) : NULL;

	return cq && cq->is_exposed && queue->tail && !queue->head;
}

static void note_if_polled_directly(const struct qp *qp)
{
	if (is_polled_directly(&qp->sends, qp->send_cq) ||
	    is_polled_directly(&qp->receives, qp->recv_cq))
		note(NOTE_POLLED_DIRECTLY);
}

static void record_end(struct qp *qp)
{
	if (awaits_number(qp))
		return;
	note_if_polled_directly(qp);
	key_uses_write(qp);
	qp_give_up_sends(qp);
	traffic_end(&qp->sends);
	if (qp->receives.requests)
		record_receives(&qp->receives);
	if (qp->sends.requests)
		EMIT(verbs_qp_destroy, .dev = qp->sends.device->name, .qpn = qp->sends.qpn,
		     .sends = qp->sends.tail - qp->sends_before);
}

static void forget(struct qp *qp)
{
	abandon_batch(qp);
	bool is_ours = qp->sends.requests, is_idle = queue_close(&qp->receives);
	is_idle &= queue_close(&qp->sends);
	if (is_ours && is_idle)
		remarks_close(qp);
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
	struct call call = call_begin_on_qp("ibv_destroy_qp", verbs);

	if (!qp)
		return call_returned(&call, REAL(ibv_destroy_qp)(verbs), NO_ARGUMENTS);
	/* First, as its number may be another QP's before the call returns. */
	rings_end_qp(qp->sends.device, qp->sends.qpn);
	vigil_qp_ending(qp);
	record_end(qp);
	bool blocks = call_may_block(&call, (struct debt){ SOURCE_ASYNC, qp->async_taken,
							   ACKNOWLEDGED(verbs->events_completed) });
	struct async_glance glance = async_before(-1);
	int error = REAL(ibv_destroy_qp)(verbs);
	KEEP_ERRNO;

	async_was_dropped(glance);
	if (blocks)
		call_unblocked(&call);
	if (error) {
		qp_record(qp, &qp->connection);
		qp_begin_counting(qp);
	}
	call_returned(&call, error, "- groups=%d", qp->groups);
	if (!error)
		forget(qp);
	return error;
}

void qps_close(const struct context *context)
{
	qps_for_each(qp)
	{
		if (qp->context == context) {
			record_end(qp);
			forget(qp);
		}
	}
}

/* A program that times out often just exits. */
__attribute__((destructor)) static void give_up_all_sends(void)
{
	cqs_take_stock(NULL);
	qps_for_each(qp)
	{
		if (qp->context) {
			note_if_polled_directly(qp);
			key_uses_write(qp);
			qp_give_up_sends(qp);
		}
	}
}

void qps_disown(void)
{
	traffic_disown();
	qps_for_each(qp)
	{
		queue_disown(&qp->sends);
		queue_disown(&qp->receives);
		qp->in_batch = false;
	}
}
