// SPDX-License-Identifier: GPL-2.0
/* Kernel verbs on the loopback device. A step's first number is the slot of its pair or region. */
#include <linux/delay.h>

#include "rdmavt_device.h"
#include "steps.h"

enum { SLOTS = 8, MEMORY_ORDER = 9, MAX_PIECES = 4, POLL_MS = 4, MAX_POLLS = 5000 };

struct pair {
	struct ib_qp *sender, *receiver;
	unsigned int timer_us, receive_at_nak;
};

static struct ib_pd *pd;
static struct pair pairs[SLOTS];
static struct ib_mr *regions[SLOTS];
static char *memory;

static struct pair *pair_in(u64 slot)
{
	return slot < SLOTS && pairs[slot].sender ? &pairs[slot] : NULL;
}

static struct ib_mr *region_in(u64 slot)
{
	return slot < SLOTS ? regions[slot] : NULL;
}

static struct ib_sge message_buffer(int page)
{
	return (struct ib_sge){ (unsigned long)memory + page * PAGE_SIZE, 64, pd->local_dma_lkey };
}

static struct ib_qp *create_qp(struct pair *pair)
{
	struct ib_cq *cq =
		ib_create_cq(pd->device, NULL, NULL, NULL, &(struct ib_cq_init_attr){ .cqe = 32 });
	struct ib_qp_init_attr attributes = {
		.qp_context = pair,
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { .max_send_wr = 8, .max_recv_wr = 8, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	return IS_ERR(cq) ? ERR_CAST(cq) : ib_create_qp(pd, &attributes);
}

static void destroy_qp(struct ib_qp *qp)
{
	struct ib_cq *cq = qp->send_cq;

	ib_destroy_qp(qp);
	ib_destroy_cq(cq);
}

static int connect_qp(struct ib_qp *qp, struct ib_qp *peer, u8 retries, u8 timer)
{
	static const int needed[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct ib_qp_attr attributes = {
		.port_num = 1,
		.path_mtu = IB_MTU_4096,
		.dest_qp_num = peer->qp_num,
		.min_rnr_timer = timer,
		.rnr_retry = retries,
		.retry_cnt = 7,
		.timeout = 14,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = 1 },
	};
	int error = 0;

	for (int state = IB_QPS_INIT; state <= IB_QPS_RTS && !error; state++) {
		attributes.qp_state = state;
		error = ib_modify_qp(qp, &attributes, IB_QP_STATE | needed[state]);
	}
	return error;
}

/* Here and not in a step, so that the number of waits does not hang on the guest's speed. */
static void receive_when_due(struct sender *sender)
{
	struct pair *pair = sender->qp->ibqp.qp_context;
	struct ib_sge buffer = message_buffer(1);
	struct ib_recv_wr request = { .sg_list = &buffer, .num_sge = 1 };

	if (sender->naks == pair->receive_at_nak)
		WARN_ON(ib_post_recv(pair->receiver, &request, NULL));
}

/* connect SLOT RNR_RETRY MIN_RNR_TIMER */
static int connect_pair(const u64 *arguments)
{
	struct pair *pair = &pairs[arguments[0] % SLOTS];
	struct ib_qp *sender = create_qp(pair), *receiver = create_qp(pair);

	if (IS_ERR(sender) || IS_ERR(receiver))
		return -ENOMEM;
	*pair = (struct pair){ sender, receiver, rvt_rnr_tbl_to_usec(arguments[2]) };
	sender_of(sender)->on_nak = receive_when_due;
	return connect_qp(sender, receiver, arguments[1], arguments[2])
		       ?: connect_qp(receiver, sender, arguments[1], arguments[2]);
}

/* send SLOT [NAKS]: the peer posts a receive after so many NAKs, or never. */
static int send_message(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[0]);
	struct ib_sge buffer = message_buffer(0);
	struct ib_send_wr request = { .opcode = IB_WR_SEND,
				      .sg_list = &buffer,
				      .num_sge = 1,
				      .send_flags = IB_SEND_SIGNALED };

	if (!pair)
		return -ENOENT;
	pair->receive_at_nak = sender_of(pair->sender)->naks + arguments[1];
	return ib_post_send(pair->sender, &request, NULL);
}

/* await-naks SLOT COUNT */
static int await_naks(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[0]);

	for (int i = 0; pair && i < MAX_POLLS; i++, msleep(POLL_MS))
		if (READ_ONCE(sender_of(pair->sender)->naks) >= arguments[1])
			return 0;
	return pair ? -ETIMEDOUT : -ENOENT;
}

/* await-completion SLOT */
static int await_completion(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[0]);
	struct ib_wc completion;

	for (int i = 0; pair && i < MAX_POLLS; i++, msleep(POLL_MS)) {
		if (ib_poll_cq(pair->sender->send_cq, 1, &completion) == 1) {
			tell("completion", "\"qpn\": \"0x%x\", \"status\": %d",
			     pair->sender->qp_num, completion.status);
			return 0;
		}
	}
	return pair ? -ETIMEDOUT : -ENOENT;
}

/* fail SLOT: moves the sender to the error state. */
static int fail_pair(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[0]);
	struct ib_qp_attr attributes = { .qp_state = IB_QPS_ERR };

	return pair ? ib_modify_qp(pair->sender, &attributes, IB_QP_STATE) : -ENOENT;
}

/* destroy SLOT */
static int destroy_pair(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[0]);

	if (!pair)
		return -ENOENT;
	tell("qp", "\"qpn\": \"0x%x\", \"naks\": %u, \"timer_us\": %u", pair->sender->qp_num,
	     sender_of(pair->sender)->naks, pair->timer_us);
	destroy_qp(pair->sender);
	destroy_qp(pair->receiver);
	pair->sender = NULL;
	return 0;
}

/* allocate SLOT PAGES */
static int allocate_region(const u64 *arguments)
{
	struct ib_mr *region = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, arguments[1]);

	if (!IS_ERR(region))
		regions[arguments[0] % SLOTS] = region;
	return PTR_ERR_OR_ZERO(region);
}

/* map SLOT SG_OFFSET [START LENGTH]...: pieces of the module's 2 MiB of memory. */
static int map_region(const u64 *arguments)
{
	struct ib_mr *region = region_in(arguments[0]);
	struct scatterlist list[MAX_PIECES];
	const u64 *pieces = &arguments[2];
	unsigned int offset = arguments[1];
	int count = 0, mapped;

	while (count < MAX_PIECES && pieces[2 * count + 1])
		count++;
	if (!region || !count)
		return -ENOENT;
	sg_init_table(list, count);
	for (int i = 0; i < count; i++)
		sg_set_buf(&list[i], memory + pieces[2 * i], pieces[2 * i + 1]);
	if (ib_dma_map_sg(pd->device, list, count, DMA_BIDIRECTIONAL) != count)
		return -EIO;
	mapped = ib_map_mr_sg(region, list, count, &offset, PAGE_SIZE);
	ib_dma_unmap_sg(pd->device, list, count, DMA_BIDIRECTIONAL);
	if (mapped < 0)
		tell("refusal", "\"error\": %d", mapped);
	else
		tell("region", "\"addr\": \"0x%llx\", \"len\": %llu", region->iova, region->length);
	return 0;
}

/* register SLOT PAIR: posts the registration, with the next key. */
static int register_region(const u64 *arguments)
{
	struct pair *pair = pair_in(arguments[1]);
	struct ib_reg_wr request = { .wr.opcode = IB_WR_REG_MR,
				     .mr = region_in(arguments[0]),
				     .access = IB_ACCESS_LOCAL_WRITE };

	if (!pair || !request.mr)
		return -ENOENT;
	request.key = ib_inc_rkey(request.mr->rkey);
	return ib_post_send(pair->sender, &request.wr, NULL);
}

/* free SLOT */
static int free_region(const u64 *arguments)
{
	struct ib_mr *region = region_in(arguments[0]);

	if (!region)
		return -ENOENT;
	regions[arguments[0]] = NULL;
	return ib_dereg_mr(region);
}

static const struct step steps[] = {
	{ "connect", connect_pair },
	{ "send", send_message },
	{ "await-naks", await_naks },
	{ "await-completion", await_completion },
	{ "fail", fail_pair },
	{ "destroy", destroy_pair },
	{ "allocate", allocate_region },
	{ "map", map_region },
	{ "register", register_region },
	{ "free", free_region },
	{},
};

static int __init start(void)
{
	struct ib_device *device = loopback_device_create();

	if (IS_ERR(device))
		return PTR_ERR(device);
	memory = (char *)__get_free_pages(GFP_KERNEL | __GFP_ZERO, MEMORY_ORDER);
	pd = ib_alloc_pd(device, 0);
	if (!memory || IS_ERR(pd))
		panic("lab_rdmavt: out of memory, with its device registered");
	return offer_steps(KBUILD_MODNAME, steps);
}

module_init(start);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A loopback test device under rdmavt");
