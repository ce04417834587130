/* The events on queue pairs of our own libibverbs tracer, in src/verbs. */
#include "drivers/own/driver.h"
#include "drivers/own/verbs_domain.h"
#include "model/qp/datagram.h"
#include "model/qp/empty_queue.h"
#include "model/request/port_log.h"
#include "model/request/request.h"
#include "model/silent/cq_sign.h"
#include "model/silent/discard.h"
#include "model/validation/refused.h"

static enum qp_step step_to(uint32_t state)
{
	static const enum qp_step steps[] = {
		[QPS_RESET] = QP_TO_RESET, [QPS_INIT] = QP_TO_INIT,    [QPS_RTR] = QP_TO_RTR,
		[QPS_RTS] = QP_TO_RTS,	   [QPS_SQD] = QP_TO_DRAINING, [QPS_SQE] = QP_TO_DRAINING,
	};

	return state < ARRAY_SIZE(steps) ? steps[state] : QP_TO_ERROR;
}

static void on_change(const struct driver_call *call, const struct verbs_qp *qp)
{
	static const char *const types[] = { QP_TYPES(SCHEMA_NAME) };
	const struct call_stack *stack = own_stack(call, qp->stack);

	program_met(call->origin, qp->proc);
	/* A program that gives up also stops or resets its QPs. */
	if (qp->state == QPS_RESET ? !qp_live(call->origin, qp->dev, qp->qpn)
				   : qp->state != QPS_ERR)
		refused_went_on(call->origin, qp->proc, stack);
	qp_changed(call->origin, call->record.event, step_to(qp->state),
		   &(struct qp_setup){
			   .device = qp->dev,
			   .process = qp->proc,
			   .type = qp->type < ARRAY_SIZE(types) ? types[qp->type] : NULL,
			   .domain = VERBS_DOMAIN(qp),
			   .shared_queue = qp->srq,
			   .shared_domain = { qp->srq_pd, .process = qp->proc },
			   .reliable = qp->type == QPT_RC || qp->type == QPT_XRC_SEND ||
				       qp->type == QPT_DCI,
			   .is_drivers_own = qp->type == QPT_DRIVER,
			   .access = qp->access,
			   .port = qp->port,
			   .own = { qp->qpn, qp->lid, own_text(qp->gid), qp->psn },
			   .peer = { qp->dest_qpn, qp->dest_lid, own_text(qp->dest_gid),
				     qp->dest_psn },
			   .timeout_code = qp->timeout,
			   .retries = qp->retry_cnt,
			   .rnr_retries = qp->rnr_retry,
			   .rnr_timer_code = qp->min_rnr_timer,
			   .is_connected = (qp->type == QPT_RC || qp->type == QPT_UC) &&
					   (qp->dest_lid || own_text(qp->dest_gid)),
			   .is_dc_initiator = qp->type == QPT_DCI,
			   .is_dc_target = qp->type == QPT_DCT,
			   .is_datagram = qp->type == QPT_UD,
			   .has_details = qp->has.stack,
			   .mtu = qp->mtu,
			   .read_depth = qp->rd_atomic,
			   .peer_read_depth = qp->dest_rd_atomic,
			   .qkey = qp->qkey,
			   .gid_index = qp->gid_index,
			   .send_cq = qp->send_cq,
			   .recv_cq = qp->recv_cq,
			   .call = stack,
		   });
}

static void on_size(const struct driver_call *call, const struct verbs_qp_size *size)
{
	struct qp *qp = qp_live(call->origin, size->dev, size->qpn);

	if (qp)
		qp->sizes = (struct qp_sizes){ size->send_wr, size->recv_wr, size->send_sge,
					       size->recv_sge, size->inline_data };
}

static void on_destroy(const struct driver_call *call, const struct verbs_qp_destroy *qp)
{
	struct qp *life = qp_live(call->origin, qp->dev, qp->qpn);

	if (life)
		life->sends_posted = qp->sends;
	qp_ended(call->origin, call->record.event, qp->dev, qp->qpn, QP_DESTROYED);
}

static void on_room(const struct driver_call *call, const struct verbs_room *receive)
{
	struct resource *srq = resource_find(call->origin, receive->proc, receive->srq);
	struct qp *qp = qp_live(call->origin, receive->dev, receive->qpn);
	const struct room room = { own_stack(call, receive->stack), receive->room, true };

	if (srq)
		srq->srq.room = room;
	else if (qp)
		qp->room = room;
}

static void on_srq_dry(const struct driver_call *call, const struct verbs_srq_dry *dry)
{
	struct resource *srq = resource_find(call->origin, dry->proc, dry->srq);

	if (!srq)
		return;
	srq->srq.dry_at = call->origin->now;
	srq->srq.taken_by = dry->qpn;
	srq->srq.posted = dry->posted;
	life_note(&srq->life, call->record.event, "its last receive is taken");
}

static void on_discard(const struct driver_call *call, const struct verbs_discard *discard)
{
	discard_seen(call->origin, call->record.event,
		     &(struct discard_fact){ discard->dev, discard->proc, discard->qpn,
					     discard->sends, discard->receives, discard->polled,
					     own_stack(call, discard->stack) });
}

static void on_datagram(const struct driver_call *call, const struct verbs_datagram *sent)
{
	const struct resource *ah = resource_find(call->origin, sent->proc, sent->ah);
	struct qp *qp = qp_live(call->origin, sent->dev, sent->qpn);

	if (qp && qp->owner)
		datagram_sent(call->origin, call->record.event,
			      (struct datagram){ .from = qp,
						 .to = { sent->dest_qpn, ah ? ah->made.dest_lid : 0,
							 ah ? ah->made.dest_gid : NULL, 0 },
						 .qkey = sent->qkey,
						 .length = sent->total,
						 .stack = own_stack(call, sent->stack) });
}

static void on_refill(const struct driver_call *call, const struct verbs_refill *refill)
{
	empty_queue_refilled(call->origin, call->record.event, refill->proc, refill->qpn,
			     refill->srq, refill->empty_since);
}

static void log_if_about_port(const struct driver_call *call, const struct verbs_async *async)
{
	static const uint32_t types[] = {
		[PORT_WENT_DOWN] = ASYNC_PORT_ERR,	 [PORT_CAME_UP] = ASYNC_PORT_ACTIVE,
		[PORT_LOST_DEVICE] = ASYNC_DEVICE_FATAL, [PORT_GOT_NEW_LID] = ASYNC_LID_CHANGE,
		[PORT_GOT_NEW_GIDS] = ASYNC_GID_CHANGE,	 [PORT_GOT_NEW_PKEYS] = ASYNC_PKEY_CHANGE,
	};

	for (size_t what = 0; what < ARRAY_SIZE(types); what++)
		if (types[what] == async->type)
			port_log_add(call->origin, call->record.event,
				     (struct port_news){ .what = (enum port_happening)what,
							 .device = async->dev,
							 .port = async->port,
							 .process = async->proc });
}

static void on_async(const struct driver_call *call, const struct verbs_async *async)
{
	/* The others are routine. */
	static const char *const errors[] = {
		[ASYNC_CQ_ERR] = "a completion queue has overflowed or failed (IBV_EVENT_CQ_ERR)",
		[ASYNC_QP_FATAL] = "a QP has failed (IBV_EVENT_QP_FATAL)",
		[ASYNC_QP_REQ_ERR] = "a peer sent an invalid request (IBV_EVENT_QP_REQ_ERR)",
		[ASYNC_QP_ACCESS_ERR] = ("a peer's request had a wrong key, range or access "
					 "(IBV_EVENT_QP_ACCESS_ERR)"),
		[ASYNC_DEVICE_FATAL] = "it has failed (IBV_EVENT_DEVICE_FATAL)",
		[ASYNC_SRQ_ERR] = "a shared receive queue has failed (IBV_EVENT_SRQ_ERR)",
	};
	uint32_t type = async->type;

	log_if_about_port(call, async);
	if (type == ASYNC_CQ_ERR &&
	    cq_has_overrun(call->origin, async->proc, async->object, call->origin->now))
		return;
	if (type < ARRAY_SIZE(errors) && errors[type])
		request_device_error(call->origin, call->record.event,
				     &(struct object){ .has = HAS_PID | (async->qpn ? HAS_QPN : 0),
						       .qpn = async->qpn,
						       .pid = async->proc,
						       .device = async->dev },
				     errors[type]);
}

#define HANDLERS(H)                     \
	H(verbs_qp, on_change)          \
	H(verbs_qp_size, on_size)       \
	H(verbs_qp_destroy, on_destroy) \
	H(verbs_room, on_room)          \
	H(verbs_srq_dry, on_srq_dry)    \
	H(verbs_discard, on_discard)    \
	H(verbs_datagram, on_datagram)  \
	H(verbs_refill, on_refill)      \
	H(verbs_async, on_async)

OWN_DRIVER(verbs_qp_driver, "verbs", HANDLERS);
