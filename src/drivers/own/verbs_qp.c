/* The events on queue pairs of our own libibverbs tracer, in src/verbs. */
#include "drivers/own/driver.h"
#include "drivers/own/verbs_domain.h"
#include "model/qp/empty_queue.h"
#include "model/request/request.h"

static const char *gid_of(const char *text)
{
	return strcmp(text, "-") ? text : NULL;
}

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

	program_met(call->origin, qp->proc);
	qp_changed(
		call->origin, call->record.event, step_to(qp->state),
		&(struct qp_setup){
			.device = qp->dev,
			.process = qp->proc,
			.type = qp->type < ARRAY_SIZE(types) ? types[qp->type] : NULL,
			.domain = VERBS_DOMAIN(qp),
			.shared_queue = qp->srq,
			.shared_domain = { qp->srq_pd, .process = qp->proc },
			.reliable = qp->type == QPT_RC || qp->type == QPT_XRC_SEND,
			.is_drivers_own = qp->type == QPT_DRIVER,
			.access = qp->access,
			.port = qp->port,
			.own = { qp->qpn, qp->lid, gid_of(qp->gid), qp->psn },
			.peer = { qp->dest_qpn, qp->dest_lid, gid_of(qp->dest_gid), qp->dest_psn },
			.timeout_code = qp->timeout,
			.retries = qp->retry_cnt,
			.rnr_retries = qp->rnr_retry,
			.rnr_timer_code = qp->min_rnr_timer,
		});
}

static void on_destroy(const struct driver_call *call, const struct verbs_qp_destroy *qp)
{
	qp_ended(call->origin, call->record.event, qp->dev, qp->qpn, QP_DESTROYED);
}

static void on_refill(const struct driver_call *call, const struct verbs_refill *refill)
{
	empty_queue_refilled(call->origin, call->record.event, refill->proc, refill->qpn,
			     refill->srq, refill->empty_since);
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

	if (type == ASYNC_PORT_ACTIVE || type == ASYNC_PORT_ERR)
		request_port_changed(call->origin, call->record.event, async->dev, async->port,
				     type == ASYNC_PORT_ACTIVE);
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
	H(verbs_qp_destroy, on_destroy) \
	H(verbs_refill, on_refill)      \
	H(verbs_async, on_async)

OWN_DRIVER(verbs_qp_driver, "verbs", HANDLERS);
