#include "link.h"

#include <fcntl.h>
#include <unistd.h>

#include "batches.h"
#include "dice.h"
#include "idle_qps.h"
#include "log.h"
#include "memory.h"

enum { DEPTH = 12, CQ_SIZE = 64, MOST_POLLS = 100000, POLL_PAUSE_US = 200 };
enum { ACCESS = ALL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND };

static void open_end(struct link *link, struct end *end, enum ibv_qp_type type, int buffer)
{
	struct ibv_cq_init_attr_ex cq = {
		.cqe = CQ_SIZE,
		.channel = link->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | (one_in(2) ? IBV_WC_EX_WITH_QP_NUM : 0),
	};

	renew_buffer(&buffers[buffer]);
	MUST(end->mr = MAKE(ibv_reg_mr, link->pd, buffers[buffer].start, BUFFER_SIZE, ACCESS));
	end->extended = one_in(2);
	MUST(end->cq = end->extended ? MAKE(ibv_create_cq_ex, link->context, &cq)
				     : MAKE(ibv_create_cq, link->context, CQ_SIZE, NULL,
					    link->channel, 0));
	end->builders = one_in(3) ? 0 : builders_for(type);

	struct ibv_qp_init_attr_ex wanted = {
		.qp_type = type,
		.pd = link->pd,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end == &link->far ? link->srq : NULL,
		.cap = { DEPTH, DEPTH, 2, 2, 32 },
		.comp_mask =
			end->builders ? IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0,
		.send_ops_flags = end->builders,
	};

	MUST(end->qp = create_qp(&wanted));
}

static void connect_end(const struct end *end, const struct end *peer)
{
	struct ibv_qp_attr path = path_to(end->qp->context, peer->qp->qp_num);

	path.qkey = QKEY;
	path.timeout = 0; /* For ever, so that no result depends on the machine's speed. */
	for (path.qp_state = IBV_QPS_INIT; path.qp_state <= IBV_QPS_RTS; path.qp_state++)
		MUST(!CALL(ibv_modify_qp, end->qp, &path,
			   mask_for(end->qp->qp_type, path.qp_state)));
}

void open_link(struct link *link)
{
	enum ibv_qp_type type = ONE_OF(IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD);
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = DEPTH, .max_sge = 2 } };
	struct ibv_device *device = rig_device();

	*link = (struct link){ 0 };
	MUST(link->context = MAKE(ibv_open_device, device));
	MUST(!fcntl(link->context->async_fd, F_SETFL, O_NONBLOCK));
	MUST(link->pd = MAKE(ibv_alloc_pd, link->context));
	MUST(link->channel = MAKE(ibv_create_comp_channel, link->context));
	if (type != IBV_QPT_UC && one_in(3))
		MUST(link->srq = MAKE(ibv_create_srq, link->pd, &srq));
	open_end(link, &link->near, type, SOURCE_BUFFER);
	open_end(link, &link->far, type, TARGET_BUFFER);
	connect_end(&link->near, &link->far);
	connect_end(&link->far, &link->near);
	if (type == IBV_QPT_UD) {
		struct ibv_qp_attr path = path_to(link->context, 0);

		MUST(link->ah = MAKE(ibv_create_ah, link->pd, &path.ah_attr));
	}
}

static void close_end(const struct end *end)
{
	if (end->qp)
		CALL(ibv_destroy_qp, end->qp);
	if (end->mr)
		CALL(ibv_dereg_mr, end->mr);
	CALL(ibv_destroy_cq, end->cq);
}

/* Each of these is still in use. */
static void destroy_too_early(const struct link *link)
{
	MUST(CALL(ibv_destroy_comp_channel, link->channel));
	MUST(CALL(ibv_destroy_cq, link->near.cq));
	MUST(CALL(ibv_dealloc_pd, link->pd));
	if (link->srq && link->far.qp)
		MUST(CALL(ibv_destroy_srq, link->srq));
}

void close_link(struct link *link)
{
	if (one_in(3))
		destroy_too_early(link);
	close_end(&link->near);
	close_end(&link->far);
	if (link->srq)
		CALL(ibv_destroy_srq, link->srq);
	if (link->ah)
		CALL(ibv_destroy_ah, link->ah);
	CALL(ibv_destroy_comp_channel, link->channel);
	CALL(ibv_dealloc_pd, link->pd);
	CALL(ibv_close_device, link->context);
	link->context = NULL;
}

struct route route_between(const struct link *link, const struct end *from, const struct end *to)
{
	return (struct route){ .qp = from->qp,
			       .builders = from->builders,
			       .local = { (uintptr_t)from->mr->addr, PAGE, from->mr->lkey },
			       .remote = target_of(to->mr),
			       .ah = link->ah,
			       .peer = to->qp->qp_num };
}

/* A failed completion's other members are undefined. */
static bool describe(const struct ibv_wc *done)
{
	if (done->status == IBV_WC_SUCCESS)
		detail("status=0 wr_id=%lu opcode=%d bytes=%u flags=%#x", done->wr_id, done->opcode,
		       done->byte_len, done->wc_flags);
	else
		detail("status=%d wr_id=%lu", done->status, done->wr_id);
	return done->status == IBV_WC_SUCCESS;
}

static bool describe_current(struct ibv_cq_ex *cq)
{
	return describe(&(struct ibv_wc){ .wr_id = cq->wr_id,
					  .status = cq->status,
					  .opcode = ibv_wc_read_opcode(cq),
					  .byte_len = ibv_wc_read_byte_len(cq),
					  .wc_flags = ibv_wc_read_wc_flags(cq) });
}

/* Only the poll that finds something is printed: the number of the others is a matter of timing. */
bool await_completion(const struct end *end)
{
	struct ibv_cq_ex *extended = (struct ibv_cq_ex *)end->cq;
	struct ibv_wc done;

	for (int polls = 0; polls < MOST_POLLS; polls++, usleep(POLL_PAUSE_US)) {
		errno = UNTOUCHED;
		if (!end->extended && ibv_poll_cq(end->cq, 1, &done) == 1) {
			log_count("ibv_poll_cq", 1);
			return describe(&done);
		}
		if (end->extended && !ibv_start_poll(extended, &(struct ibv_poll_cq_attr){ 0 })) {
			log_status("ibv_start_poll", 0);

			bool worked = describe_current(extended);

			DO(ibv_end_poll, extended);
			return worked;
		}
	}
	give_up("no completion came");
}

void take_completions(const struct end *end, unsigned count)
{
	struct ibv_cq_ex *extended = (struct ibv_cq_ex *)end->cq;
	struct ibv_wc done[CQ_SIZE];

	if (!end->extended) {
		errno = UNTOUCHED;
		for (int taken = log_count("ibv_poll_cq", ibv_poll_cq(end->cq, CQ_SIZE, done)),
			 i = 0;
		     i < taken; i++)
			describe(&done[i]);
		return;
	}
	if (CALL(ibv_start_poll, extended, &(struct ibv_poll_cq_attr){ 0 }))
		return;
	/* Soft-RoCE's provider loses its place if ibv_next_poll finds nothing. */
	do
		describe_current(extended);
	while (--count && !CALL(ibv_next_poll, extended));
	DO(ibv_end_poll, extended);
}
