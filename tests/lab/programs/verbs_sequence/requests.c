#include "requests.h"

#include <limits.h>
#include <sys/mman.h>

#include "batches.h"
#include "dice.h"
#include "log.h"
#include "memory.h"

enum { TOO_MANY_SGES = PAGE / sizeof(struct ibv_sge) };

/* Nothing may be read here. The page before it is a list of TOO_MANY_SGES. */
static void *forbidden_page(void)
{
	static char *pages;

	if (!pages) {
		pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		MUST(pages != MAP_FAILED && !mprotect(pages + PAGE, PAGE, PROT_NONE));
	}
	return pages + PAGE;
}

static struct ibv_sge *last_readable_sges(size_t count)
{
	return (struct ibv_sge *)forbidden_page() - count;
}

enum ibv_wr_opcode any_opcode(enum ibv_qp_type type)
{
	if (type == IBV_QPT_UD)
		return ONE_OF(IBV_WR_SEND, IBV_WR_SEND_WITH_IMM);
	/* Without acknowledgements, only a receive shows that a request has arrived. */
	if (type == IBV_QPT_UC || one_in(3))
		return ONE_OF(IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM);
	return ONE_OF(IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP,
		      IBV_WR_ATOMIC_FETCH_AND_ADD);
}

static bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static void aim(struct ibv_send_wr *request, const struct route *route, uint64_t offset)
{
	if (route->ah) {
		request->wr.ud.ah = route->ah;
		request->wr.ud.remote_qpn = route->peer;
		request->wr.ud.remote_qkey = QKEY;
	} else if (is_atomic(request->opcode)) {
		request->wr.atomic.remote_addr = route->remote.address + offset;
		request->wr.atomic.rkey = route->remote.rkey;
		request->wr.atomic.compare_add = roll(1000);
	} else {
		request->wr.rdma.remote_addr = route->remote.address + offset;
		request->wr.rdma.rkey = route->remote.rkey;
	}
}

struct ibv_send_wr *add_send(struct sends *sends, const struct route *route,
			     enum ibv_wr_opcode opcode)
{
	static const char inline_bytes[PAGE] = "These are never registered.";
	unsigned index = sends->count++;
	struct ibv_send_wr *request = &sends->requests[index];
	struct ibv_sge *list = sends->lists[index];
	uint64_t offset = index % BUFFER_PAGES * PAGE;

	*request = (struct ibv_send_wr){ .wr_id = roll(4), /* Programs repeat these. */
					 .opcode = opcode,
					 .send_flags = IBV_SEND_SIGNALED,
					 .imm_data = roll(1000),
					 .sg_list = list,
					 .num_sge = is_atomic(opcode) ? 1 : ONE_OF(1, 2) };
	list[0] = (struct ibv_sge){ route->local.addr + offset, 8, route->local.lkey };
	if (!is_atomic(opcode) && opcode != IBV_WR_RDMA_READ && one_in(4)) {
		request->send_flags |= IBV_SEND_INLINE;
		list[0].addr = (uintptr_t)inline_bytes;
	} else if (!is_atomic(opcode)) {
		list[0].length += roll(route->ah ? 400 : 1500);
	}
	list[1] = list[0];
	list[1].addr += list[0].length;
	aim(request, route, offset);
	if (index)
		request[-1].next = request;
	return request;
}

/* -1 if the call left it alone, and -2 if it cleared it. */
#define INDEX_OF(bad, list, untouched) ((bad) == (untouched) ? -1 : (bad) ? (bad) - (list) : -2)

int post_sends(const struct route *route, struct sends *sends)
{
	struct ibv_send_wr untouched, *bad = &untouched;

	if (route->builders && !one_in(3))
		return post_as_batch(route->qp, sends);

	int error = CALL(ibv_post_send, route->qp, sends->requests, &bad);

	detail("bad_wr=%td", INDEX_OF(bad, sends->requests, &untouched));
	return error;
}

int post_receives(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_recv_wr *list)
{
	struct ibv_recv_wr untouched, *bad = &untouched;
	int error = srq ? CALL(ibv_post_srq_recv, srq, list, &bad)
			: CALL(ibv_post_recv, qp, list, &bad);

	detail("bad_wr=%td", INDEX_OF(bad, list, &untouched));
	return error;
}

/* The provider refuses such a request, and so never follows its `next`. */
static void spoil_send(struct ibv_send_wr *request)
{
	request->next = forbidden_page();
	if (one_in(3)) {
		detail("chain=long-inline");
		request->send_flags |= IBV_SEND_INLINE;
		request->num_sge = 1;
		request->sg_list->length = PAGE;
		return;
	}
	/* It adds up the lengths before it checks their number, so these have to exist. */
	request->num_sge = ONE_OF(TOO_MANY_SGES, -1, INT_MIN);
	request->sg_list = last_readable_sges(request->num_sge > 0 ? TOO_MANY_SGES : 0);
	request->send_flags &= ~(unsigned)IBV_SEND_INLINE;
	detail("chain=%s-sends", request->num_sge > 0 ? "wide" : "negative");
}

void post_odd_sends(const struct route *route)
{
	struct sends sends = { 0 };
	struct ibv_send_wr *last, *bad;

	do
		last = add_send(&sends, route, any_opcode(route->qp->qp_type));
	while (sends.count < LONGEST_CHAIN && !one_in(sends.count < 3 ? 2 : 20));
	switch (roll(8)) {
	case 0:
		detail("chain=cyclic-sends");
		last->next = &sends.requests[roll(sends.count)];
		break;
	case 1:
	case 2:
		spoil_send(last);
		break;
	case 3:
		CALL(ibv_post_send, route->qp, NULL, &bad);
		CALL(ibv_post_send, route->qp, sends.requests, NULL);
		return;
	}
	post_sends(route, &sends);
}

void post_odd_receives(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_sge bytes)
{
	struct ibv_recv_wr list[LONGEST_CHAIN];
	unsigned count = 1 + roll(one_in(4) ? LONGEST_CHAIN : 3);
	struct ibv_recv_wr *last = &list[count - 1];

	for (unsigned i = 0; i < count; i++)
		list[i] = (struct ibv_recv_wr){ .wr_id = roll(4),
						.next = &list[i] == last ? NULL : &list[i + 1],
						.sg_list = &bytes,
						.num_sge = !one_in(8) };
	if (one_in(8)) {
		detail("chain=cyclic-receives");
		last->next = &list[roll(count)];
	} else if (one_in(4)) {
		last->num_sge = ONE_OF(INT_MAX, -1);
		last->sg_list = last_readable_sges(1);
		last->next = forbidden_page();
		detail("chain=%s-receives", last->num_sge > 0 ? "wide" : "negative");
	}
	post_receives(qp, srq, list);
}
