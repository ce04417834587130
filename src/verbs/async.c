#include "verbs/async.h"

#include "verbs/call.h"
#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/proc.h"
#include "verbs/ration.h"
#include "verbs/rings.h"
#include "verbs/srq.h"
#include "verbs/survey.h"

/* Calls that have begun, above those that are under way. */
#define ONE_BEGUN (UINT64_C(1) << 32)
static _Atomic uint64_t takers;

bool async_is_waiting(int async_fd)
{
	return async_fd > 0 && has_input(async_fd);
}

struct async_glance async_before(int async_fd)
{
	uint64_t now = atomic_fetch_add(&takers, ONE_BEGUN + 1) + ONE_BEGUN + 1;

	return (struct async_glance){ async_fd, async_is_waiting(async_fd), now };
}

bool async_was_dropped(struct async_glance before)
{
	bool is_gone = before.was_waiting && !async_is_waiting(before.fd);

	return takers-- == before.takers && before.takers % ONE_BEGUN == 1 && is_gone;
}

static void take_for_qp(struct verbs_async *told, const struct ibv_qp *verbs)
{
	struct qp *qp = qp_of(verbs);

	told->qpn = verbs->qp_num;
	if (qp)
		qp->async_taken++;
}

/* Most changes are to other entries than those in use, which only the new table shows. */
static void survey_gids(struct ibv_context *verbs)
{
	enum { BURST = 8 };
	static struct ration surveys;

	tables_lock();
	bool is_allowed = ration_allows(&surveys, BURST, NS_PER_S, rdmatrace_clock());
	tables_unlock();
	if (is_allowed && trace_verbs_gid_enabled())
		survey_ports(verbs);
}

static void take(struct ibv_context *verbs, const struct ibv_async_event *event)
{
	struct verbs_async told = { .dev = verbs->device->name, .type = event->event_type };

	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		take_for_qp(&told, event->element.qp);
		break;
	case IBV_EVENT_CQ_ERR:
		told.object = (uintptr_t)event->element.cq;
		cq_failed(event->element.cq);
		break;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		told.object = (uintptr_t)event->element.srq;
		if (srq_of(event->element.srq))
			srq_of(event->element.srq)->async_taken++;
		break;
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_GID_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
		told.port = (uint32_t)event->element.port_num;
		break;
	default:
		break;
	}
	/* The completions say more, and came first. */
	if (told.qpn)
		rings_look_at_qp(context_of(verbs) ? context_of(verbs)->device : NULL, told.qpn);
	trace_verbs_async(&told);
	if (event->event_type == IBV_EVENT_GID_CHANGE)
		survey_gids(verbs);
}

int hook_ibv_get_async_event(struct ibv_context *verbs, struct ibv_async_event *event)
{
	struct call call = call_begin("ibv_get_async_event", verbs, NULL);
	struct async_glance glance = async_before(-1);
	int result = REAL(ibv_get_async_event)(verbs, event);
	KEEP_ERRNO;

	async_was_dropped(glance);
	if (result == 0)
		take(verbs, event);
	else if (!is_only_not_ready())
		call_returned(&call, result, NO_ARGUMENTS);
	return result;
}
