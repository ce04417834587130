/* Completions that are lost, wake-ups that are missed, and events that nobody acknowledges. */
#include <poll.h>
#include <pthread.h>

#include "cases.h"
#include "ends.h"

enum { SMALL_CQ = 15 };
enum { SETTLE_MS = 200 }; /* For a completion to come, where polling for it would spoil the case. */

static bool readable(int fd, int ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, ms) == 1;
}

static struct ibv_async_event async_event(enum ibv_event_type type)
{
	struct ibv_async_event event;

	MUST(readable(context->async_fd, 20000) && !ibv_get_async_event(context, &event));
	MUST(event.event_type == type);
	return event;
}

/* Gives a small CQ more completions than it holds, or in the twin exactly as many. */
static struct end *fill_cq(bool with_receives, int *count)
{
	struct end *small = END(.cqe = SMALL_CQ), *other = END(0);
	struct end *from = with_receives ? other : small, *to = with_receives ? small : other;

	MUST(small->cq->cqe == SMALL_CQ);
	*count = SMALL_CQ + (healthy ? 0 : with_receives ? 1 : 5);
	join(from, to);
	for (int i = 0; i < *count; i++)
		post_receive(to, 64);
	for (int i = 0; i < *count; i++)
		post_request(from, a_send(), 64);
	/* A receiver whose CQ overruns does not answer that send. */
	for (int i = 0; i < (with_receives ? SMALL_CQ : *count); i++)
		MUST(!reap(other));
	MUST(healthy || readable(context->async_fd, 20000));
	sleep_ms(SETTLE_MS);
	return small;
}

static int overrun_cq(void)
{
	int count, status = 0;
	struct end *end = fill_cq(is("cq-overrun-recv") || is("cq-overrun-recv-unread"), &count);

	if (making("cq-overrun") || making("cq-overrun-recv")) {
		struct ibv_async_event event = async_event(IBV_EVENT_CQ_ERR);

		ibv_ack_async_event(&event);
	}
	blame("make_end", end->qpn, 0, "%d", SMALL_CQ);
	for (int i = 0; i < SMALL_CQ; i++)
		MUST(!reap(end));
	if (making("cq-overrun-hang")) {
		expect_hang();
		return reap(end);
	}
	if (count > SMALL_CQ)
		status = reap_within(end, VAIN_MS);
	return status;
}

static void *acknowledge_async_later(void *event)
{
	sleep_ms(SETTLE_MS);
	ibv_ack_async_event(event);
	return NULL;
}

/* A destroy call waits for each event that was read. In the twins another thread has it. */
static int destroy_with_async_event(void)
{
	struct end *a = END(0), *b = END(.own_srq = true);
	bool of_srq = is("srq-async-unacked");
	struct ibv_async_event event;
	pthread_t thread = 0;

	join(a, b);
	if (of_srq) {
		post_receive(b, 64);
		MUST(!ibv_modify_srq(b->srq, &(struct ibv_srq_attr){ .srq_limit = 1 },
				     IBV_SRQ_LIMIT));
		MUST(!perform(a, a_send(), 64) && !reap(b));
	} else {
		set_state(b, IBV_QPS_ERR);
	}
	event = async_event(of_srq ? IBV_EVENT_SRQ_LIMIT_REACHED : IBV_EVENT_QP_LAST_WQE_REACHED);
	MUST(!healthy || !pthread_create(&thread, NULL, acknowledge_async_later, &event));
	blame(__func__, of_srq ? 0 : b->qpn, 0, "ibv_ack_async_event");
	expect_hang();
	MUST(!ibv_destroy_qp(b->qp));
	MUST(!ibv_destroy_srq(b->srq));
	b->qp = NULL;
	b->srq = NULL;
	return healthy ? pthread_join(thread, NULL) : 0;
}

static int destroy_cq_of(struct end *end)
{
	struct ibv_cq *cq = end->cq;

	MUST(!ibv_destroy_qp(end->qp));
	end->qp = NULL;
	end->cq = NULL;
	expect_hang();
	return ibv_destroy_cq(cq);
}

/* An overrun is a CQ's only async event, so this case has two faults, and its twin no event. */
static int destroy_overrun_cq(void)
{
	int count;
	struct end *end = fill_cq(false, &count);

	if (!healthy)
		async_event(IBV_EVENT_CQ_ERR);
	blame("destroy_cq_of", 0, 0, "ibv_ack_async_event");
	return destroy_cq_of(end);
}

static void await_cq_event(struct end *end)
{
	struct ibv_cq *cq;
	void *unused;

	MUST(!ibv_get_cq_event(end->channel, &cq, &unused));
}

enum { CQ_EVENTS = 11 };

static void *acknowledge_all_later(void *cq)
{
	sleep_ms(SETTLE_MS);
	ibv_ack_cq_events(cq, CQ_EVENTS);
	return NULL;
}

/* Events are acknowledged in fours and the last few forgotten, or they never are. */
static int destroy_with_cq_events(void)
{
	struct end *a = END(.channel = true), *b = END(0);
	bool in_batches = is("cq-unacked"), threaded = healthy && !in_batches;
	unsigned unacked = 0;
	pthread_t thread = 0;

	join(a, b);
	for (int i = 1; i <= CQ_EVENTS; i++) {
		MUST(!ibv_req_notify_cq(a->cq, 0));
		post_request(a, a_write(target_of(b->mr)), 64);
		await_cq_event(a);
		MUST(!reap(a));
		unacked++;
		if (in_batches && (unacked == 4 || (healthy && i == CQ_EVENTS))) {
			ibv_ack_cq_events(a->cq, unacked);
			unacked = 0;
		}
	}
	MUST(!threaded || !pthread_create(&thread, NULL, acknowledge_all_later, a->cq));
	blame("destroy_cq_of", 0, 0, "%u ibv_ack_cq_events", unacked);
	MUST(!destroy_cq_of(a));
	return threaded ? pthread_join(thread, NULL) : 0;
}

/* Arming asks for the next completion, not for one that is there. The twins poll once more. */
static int arm_late(void)
{
	struct end *a = END(.channel = true), *b = END(0);
	bool receives = is("armed-late-recv") || is("armed-late-recv-poll");

	join(a, b);
	post_receive(receives ? a : b, 64);
	post_request(receives ? b : a, a_send(), 64);
	MUST(!reap(b));
	sleep_ms(SETTLE_MS);
	MUST(!ibv_req_notify_cq(a->cq, 0));
	if (healthy)
		return reap(a);
	if (is("armed-late-poll") || is("armed-late-recv-poll")) {
		blame(__func__, a->qpn, 0, "ibv_req_notify_cq");
		return readable(a->channel->fd, VAIN_MS) ? 0 : NOTHING;
	}
	blame("await_cq_event", a->qpn, 0, "ibv_req_notify_cq");
	expect_hang();
	await_cq_event(a);
	return 0;
}

/* Each arming gives one event. */
static int arm_once(void)
{
	struct end *a = END(.channel = true), *b = END(0);

	join(a, b);
	blame("await_cq_event", a->qpn, 0, "ibv_req_notify_cq");
	for (int i = 0; i < 2; i++) {
		MUST((i && !healthy) || !ibv_req_notify_cq(a->cq, 0));
		post_request(a, a_write(target_of(b->mr)), 64);
		if (i)
			expect_hang();
		await_cq_event(a);
		ibv_ack_cq_events(a->cq, 1);
		MUST(!reap(a));
	}
	return 0;
}

/*
 * RESET discards requests with no completion. The twin flushes them first. A send with no receive
 * holds up the Writes behind it, so none can complete before the reset.
 */
static int reset_with_requests(void)
{
	struct end *a = END(0), *b = END(0);
	int count = 12;

	b->path.min_rnr_timer = 14;
	join(a, b);
	post_request(a, a_send(), 64);
	for (int i = 1; i < count; i++)
		post_request(a, a_write(target_of(b->mr)), 64);
	if (healthy) {
		set_state(a, IBV_QPS_ERR);
		for (int i = 0; i < count; i++)
			MUST(reap(a) == IBV_WC_WR_FLUSH_ERR);
	}
	set_state(a, IBV_QPS_RESET);
	blame("set_state", a->qpn, 0, "RESET %d", count);
	return healthy ? 0 : reap_within(a, VAIN_MS);
}

/* The twin leaves only what nobody waits for: receives, and unsignalled sends that arrived. */
static int reset_and_wait(void)
{
	struct end *a = END(0), *b = END(0);
	int count = 7;

	b->path.min_rnr_timer = 14;
	join(a, b);
	for (int i = 0; i < count; i++) {
		post_receive(healthy ? b : a, 64);
		post_request(a, healthy ? unsignalled(a_send()) : a_send(), 64);
		MUST(!healthy || !reap(b));
	}
	post_receive(healthy ? b : a, 64);
	set_state(a, IBV_QPS_RESET);
	set_state(b, IBV_QPS_RESET);
	blame("set_state", a->qpn, 0, "RESET %d", count);
	expect_hang();
	return healthy ? 0 : reap(a);
}

const struct mistake event_mistakes[] = {
	{ "cq-overrun", overrun_cq, NOTHING, "cq-overrun", NULL },
	{ "cq-overrun-unread", overrun_cq, NOTHING, "cq-overrun", NULL },
	{ "cq-overrun-recv", overrun_cq, NOTHING, "cq-overrun", NULL },
	{ "cq-overrun-recv-unread", overrun_cq, NOTHING, "cq-overrun", NULL },
	{ "cq-overrun-hang", overrun_cq, HANGS, "cq-overrun", NULL },
	{ "qp-async-unacked", destroy_with_async_event, HANGS, "hang", "ibv_destroy_qp" },
	{ "srq-async-unacked", destroy_with_async_event, HANGS, "hang", "ibv_destroy_srq" },
	{ "cq-async-unacked", destroy_overrun_cq, HANGS, "hang", "ibv_destroy_cq" },
	{ "cq-unacked", destroy_with_cq_events, HANGS, "hang", "ibv_destroy_cq" },
	{ "cq-never-acked", destroy_with_cq_events, HANGS, "hang", "ibv_destroy_cq" },
	{ "armed-late", arm_late, HANGS, "hang", "ibv_get_cq_event" },
	{ "armed-late-recv", arm_late, HANGS, "hang", "ibv_get_cq_event" },
	{ "armed-late-poll", arm_late, NOTHING, "hang", NULL },
	{ "armed-late-recv-poll", arm_late, NOTHING, "hang", NULL },
	{ "armed-once", arm_once, HANGS, "hang", "ibv_get_cq_event" },
	{ "reset-drops", reset_with_requests, NOTHING, "hang", NULL },
	{ "reset-drops-hang", reset_and_wait, HANGS, "hang", NULL },
	{ 0 },
};
