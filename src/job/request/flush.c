#include "job/request/flush.h"

#include "job/request/link.h"
#include "job/request/shape.h"
#include "model/request/keys.h"
#include "model/resource/device.h"
#include "model/silent/cq_sign.h"

/* A call is written when it returns, and another thread may poll its flushes before that. */
static const uint64_t RETURNS_WITHIN = NS_PER_S;

/* No change of state is this quick, so one that ends so soon after a flush began before it. */
static const uint64_t TOO_QUICK = 2 * NS_PER_US;

bool qp_had_overrun(const struct qp *qp, uint64_t time)
{
	return cq_has_overrun(qp->origin, qp->setup.process, qp->setup.send_cq, time) ||
	       cq_has_overrun(qp->origin, qp->setup.process, qp->setup.recv_cq, time);
}

/* A program that finds its QP failed closes it too, but only afterwards. */
static bool was_closing(const struct request *request)
{
	const struct qp *qp = request->qp;
	const struct device *device = device_find(qp->origin, qp->setup.device);

	if (!qp->closed.time)
		return false;
	/* On iWARP the kernel flushes the QP when the peer disconnects, and then says so. */
	if (qp->closed.by_cm && device && device->limits.is_iwarp)
		return true;
	return qp->closed.time <= request->time ||
	       (qp->stopped_at && qp->stopped_at < request->time + TOO_QUICK) ||
	       (qp->closed.task != request->task &&
		elapsed(request->time, qp->closed.time) < RETURNS_WITHIN);
}

static bool device_says_why(const struct request *request)
{
	const struct qp *qp = request->qp;

	return qp->requests.has_device_error || qp_lost_its_device(qp) ||
	       qp_had_overrun(qp, request->time);
}

void request_judge_flush(struct origin *origin, const struct request *request)
{
	static const char of_send[] =
		"Unless the connection was being closed, check the lkeys of its sends: Soft-RoCE "
		"answers a wrong one with a flush. ibv_get_async_event may give the reason.";
	static const char of_receive[] =
		"A QP fails so when it refuses a peer's request, as for a wrong key, and then only "
		"the peer gets the error. Run the peer under 'rdmatrace run' too, and give both "
		"files to 'rdmatrace report'. ibv_get_async_event may give the reason.";
	const struct request_fact *fact = &request->fact;
	struct object object = request_object(request);

	if (request->qp->requests.has_finding || was_closing(request) ||
	    request_blame_window(origin, request) || device_says_why(request))
		return;

	struct link_trouble link = link_trouble_of(request);
	const char *advice = fact->operation->is_receive ? of_receive : of_send;
	struct evidence evidence = { 0 };
	struct buf more = { 0 };

	/* Soft-RoCE flushes a request that it has no route for. */
	if (link_was_still_down(&link))
		advice = link_trouble_describe(&more, &link, request, &evidence);
	evidence_append(&evidence, &request->evidence);
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "flush",
			       .is_leftover = true,
			       .time = request->time,
			       .object = &object,
			       .evidence = &evidence,
			       .advice = advice },
	      "%s on QP 0x%x was flushed, though the program had not stopped the QP and no "
	      "completion says why it failed.%s",
	      fact->operation->name, fact->qpn, buf_string(&more));
	evidence_free(&evidence);
	buf_free(&more);
}
