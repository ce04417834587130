#include "traffic.h"

#include <fcntl.h>

#include "dice.h"
#include "link.h"
#include "log.h"
#include "memory.h"

enum { WRONG_BIT = 0x800000 };

static struct link link;

static struct route forward(void)
{
	return route_between(&link, &link.near, &link.far);
}

static bool is_reliable(void)
{
	return link.near.qp->qp_type == IBV_QPT_RC;
}

static bool takes_a_receive(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ||
	       opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static struct ibv_sge far_page(unsigned index)
{
	return (struct ibv_sge){ (uintptr_t)link.far.mr->addr + index * PAGE, PAGE,
				 link.far.mr->lkey };
}

static void post_receive(struct ibv_sge bytes)
{
	struct ibv_recv_wr request = { .wr_id = roll(100), .sg_list = &bytes, .num_sge = 1 };

	MUST(!post_receives(link.far.qp, link.srq, &request));
}

static void describe_contents(const struct buffer *buffer)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < BUFFER_SIZE; i += 7)
		sum = sum * 31 + (unsigned char)buffer->start[i];
	detail("contents=%#x", sum);
}

static void take_cq_event(void)
{
	struct ibv_cq *cq;
	void *owner;

	MUST(!fcntl(link.channel->fd, F_SETFL, 0));
	MUST(!CALL(ibv_get_cq_event, link.channel, &cq, &owner));
	detail("is_near=%d", cq == link.near.cq);
	ibv_ack_cq_events(cq, 1);
	MUST(!fcntl(link.channel->fd, F_SETFL, O_NONBLOCK));
	CALL(ibv_get_cq_event, link.channel, &cq, &owner);
}

static void take_async_events(void)
{
	struct ibv_async_event event;

	while (!CALL(ibv_get_async_event, link.context, &event)) {
		detail("event=%d", event.event_type);
		ibv_ack_async_event(&event);
	}
}

/* The steps return whether the link can be used again. */
static bool transfer(void)
{
	struct route route = forward();
	struct sends sends = { 0 };
	unsigned count = 1 + roll(BUFFER_PAGES), signalled = 0, received = 0;
	bool notifies = one_in(3);

	for (unsigned i = 0; i < count; i++) {
		struct ibv_send_wr *request =
			add_send(&sends, &route, any_opcode(route.qp->qp_type));

		if (i + 1 < count && one_in(2))
			request->send_flags &= ~(unsigned)IBV_SEND_SIGNALED;
		else
			signalled++;
		if (takes_a_receive(request->opcode)) {
			post_receive(far_page(i));
			received++;
		}
	}
	/* The queue falls below this limit with its last receive, which makes an async event. */
	if (link.srq && received)
		CALL(ibv_modify_srq, link.srq, &(struct ibv_srq_attr){ .srq_limit = 1 },
		     IBV_SRQ_LIMIT);
	if (notifies)
		CALL(ibv_req_notify_cq, link.near.cq, 0);
	MUST(!post_sends(&route, &sends));
	if (notifies)
		take_cq_event();
	while (signalled--)
		if (!await_completion(&link.near))
			return false;
	/* A responder completes a receive before it acknowledges the send. */
	if (is_reliable())
		take_completions(&link.far, received);
	while (!is_reliable() && received--)
		if (!await_completion(&link.far))
			return false;
	take_async_events();
	/* A datagram begins with its IP header. */
	if (!link.ah && buffers[SOURCE_BUFFER].intact && buffers[TARGET_BUFFER].intact)
		describe_contents(&buffers[TARGET_BUFFER]);
	return true;
}

static bool complete(const struct end *end, const struct route *route, struct sends *sends)
{
	return !post_sends(route, sends) && await_completion(end);
}

static struct ibv_send_wr *add_local_request(struct sends *sends, enum ibv_wr_opcode opcode)
{
	*sends = (struct sends){ .count = 1 };
	sends->requests[0].opcode = opcode;
	sends->requests[0].send_flags = IBV_SEND_SIGNALED;
	return sends->requests;
}

static bool use_window(struct ibv_mw *window)
{
	struct route back = route_between(&link, &link.far, &link.near), through = forward();
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { link.far.mr, through.remote.address, PAGE, IBV_ACCESS_REMOTE_WRITE },
	};
	uint32_t key = ibv_inc_rkey(window->rkey);
	struct sends sends;
	struct ibv_send_wr *request = add_local_request(&sends, IBV_WR_BIND_MW);

	request->bind_mw.mw = window;
	request->bind_mw.rkey = key;
	request->bind_mw.bind_info = bind.bind_info;
	if (window->type == IBV_MW_TYPE_1
		    ? CALL(ibv_bind_mw, link.far.qp, window, &bind) || !await_completion(&link.far)
		    : !complete(&link.far, &back, &sends))
		return false;
	through.remote.rkey = key;
	sends.count = 0;
	add_send(&sends, &through, IBV_WR_RDMA_WRITE);
	if (!complete(&link.near, &through, &sends))
		return false;
	if (window->type == IBV_MW_TYPE_1)
		return true;
	if (one_in(2)) {
		add_local_request(&sends, IBV_WR_LOCAL_INV)->invalidate_rkey = key;
		return complete(&link.far, &back, &sends);
	}
	post_receive(far_page(0));
	sends.count = 0;
	add_send(&sends, &through, IBV_WR_SEND_WITH_INV)->invalidate_rkey = key;
	return complete(&link.near, &through, &sends) && await_completion(&link.far);
}

static bool write_through_a_window(void)
{
	struct ibv_mw *window =
		MAKE(ibv_alloc_mw, link.pd, one_in(4) ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);

	MUST(window);

	bool worked = use_window(window);

	CALL(ibv_dealloc_mw, window);
	return worked;
}

/* Returns the opcode that meets the fault. */
static enum ibv_wr_opcode plant_remote_fault(struct route *route)
{
	struct ibv_sge receive = far_page(0);

	switch (roll(7)) {
	case 0:
		route->remote.rkey ^= WRONG_BIT;
		return ONE_OF(IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ);
	case 1:
		route->remote.address += BUFFER_SIZE;
		return IBV_WR_RDMA_WRITE;
	case 2:
		CALL(ibv_dereg_mr, link.far.mr);
		link.far.mr = NULL;
		return IBV_WR_RDMA_WRITE;
	case 3:
		receive.lkey ^= WRONG_BIT;
		post_receive(receive);
		return IBV_WR_SEND;
	case 4:
		receive.length = 1;
		post_receive(receive);
		return IBV_WR_SEND;
	default:
		return IBV_WR_SEND; /* With no receive, and no RNR retry. */
	}
}

/* The faulty request is alone: the status of any before or after it would be a matter of timing. */
static bool fail(void)
{
	struct route route = forward();
	struct sends sends = { 0 };
	bool local = !is_reliable() || one_in(6);

	route.local.lkey ^= local ? WRONG_BIT : 0;

	enum ibv_wr_opcode opcode = local ? IBV_WR_SEND : plant_remote_fault(&route);

	/* An inline request would use no key. */
	do
		sends.count = 0;
	while (add_send(&sends, &route, opcode)->send_flags & IBV_SEND_INLINE);
	complete(&link.near, &route, &sends);
	return false;
}

/* With its peer gone and no timeout, an RC queue only ever fills. */
static bool stall(void)
{
	struct route route = forward();
	struct sends sends = { 0 };

	CALL(ibv_destroy_qp, link.far.qp);
	link.far.qp = NULL;
	add_send(&sends, &route, IBV_WR_SEND);
	MUST(!post_sends(&route, &sends));
	for (unsigned chains = 1 + roll(4); chains; chains--)
		post_odd_sends(&route);
	take_completions(&link.near, 1);
	if (one_in(2)) {
		CALL(ibv_modify_qp, route.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
		     IBV_QP_STATE);
		await_completion(&link.near);
	}
	return false;
}

static bool take_a_step(void)
{
	unsigned lot = roll(16);

	if (lot < 2)
		return fail();
	if (lot < 3)
		return is_reliable() && stall();
	if (lot < 6 && is_reliable())
		return write_through_a_window();
	/* The regions keep their old pages, and work on. */
	if (lot > 13)
		disturb_buffer(&buffers[ONE_OF(SOURCE_BUFFER, TARGET_BUFFER)]);
	return transfer();
}

void use_link(void)
{
	if (!link.context)
		open_link(&link);
	if (!take_a_step())
		close_link(&link);
}

void forget_link(void)
{
	link.context = NULL;
}
