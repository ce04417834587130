/*
 * A verbs program with a bug, for the tutorial (docs/guides/tutorial.md). A sender puts messages
 * into a receiver's inbox with RDMA Writes, and the inbox grows when it is full. To keep it short,
 * both are in one process.
 *
 *   cc -g inbox.c -o inbox -libverbs
 *   rdmatrace run -- ./inbox 4      the messages fit, and all is well
 *   rdmatrace run -- ./inbox 5      the inbox grows, and the next Write fails
 */
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { PORT = 1, MESSAGE_SIZE = 1024, FIRST_SLOTS = 4, MOST_SLOTS = 64 };

static char outbox[MESSAGE_SIZE], slots[MOST_SLOTS][MESSAGE_SIZE];
static struct ibv_pd *pd;
static struct ibv_cq *cq;

static void check(bool fine, const char *call)
{
	if (!fine) {
		fprintf(stderr, "inbox: %s failed\n", call);
		exit(2);
	}
}

static struct ibv_mr *open_inbox(size_t size)
{
	unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	struct ibv_mr *inbox = ibv_reg_mr(pd, slots, size, access);

	check(inbox, "ibv_reg_mr");
	return inbox;
}

static struct ibv_mr *grow_inbox(struct ibv_mr *old)
{
	struct ibv_mr *larger = open_inbox(2 * old->length);

	check(!ibv_dereg_mr(old), "ibv_dereg_mr");
	return larger;
}

static bool send_message(struct ibv_qp *qp, uint32_t lkey, uint32_t rkey, size_t slot)
{
	struct ibv_sge from = { .addr = (uintptr_t)outbox, .length = MESSAGE_SIZE, .lkey = lkey };
	struct ibv_send_wr *refused, request = {
		.wr_id = slot,
		.sg_list = &from,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { .remote_addr = (uintptr_t)slots[slot], .rkey = rkey },
	};
	struct ibv_wc done;
	int polled;

	check(!ibv_post_send(qp, &request, &refused), "ibv_post_send");
	while (!(polled = ibv_poll_cq(cq, 1, &done)))
		continue;
	check(polled == 1, "ibv_poll_cq");
	if (done.status != IBV_WC_SUCCESS)
		fprintf(stderr, "inbox: a Write failed with status %d\n", done.status);
	return done.status == IBV_WC_SUCCESS;
}

static bool send_all(struct ibv_qp *qp, size_t messages)
{
	struct ibv_mr *source = ibv_reg_mr(pd, outbox, sizeof(outbox), 0);
	struct ibv_mr *inbox = open_inbox(FIRST_SLOTS * sizeof(slots[0]));
	uint32_t rkey = inbox->rkey; /* What the receiver tells the sender. */
	bool sent = true;

	check(source, "ibv_reg_mr");
	for (size_t slot = 0; sent && slot < messages; slot++) {
		if (slot * MESSAGE_SIZE == inbox->length)
			inbox = grow_inbox(inbox);
		sent = send_message(qp, source->lkey, rkey, slot);
	}
	check(!ibv_dereg_mr(inbox) && !ibv_dereg_mr(source), "ibv_dereg_mr");
	return sent;
}

static struct ibv_qp *create_qp(void)
{
	struct ibv_qp_init_attr wanted = {
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &wanted);

	check(qp, "ibv_create_qp");
	return qp;
}

static void move_qp(struct ibv_qp *qp, struct ibv_qp_attr *to, enum ibv_qp_state state, int mask)
{
	to->qp_state = state;
	check(!ibv_modify_qp(qp, to, IBV_QP_STATE | mask), "ibv_modify_qp");
}

/* The peer is on the same port: InfiniBand finds it by its LID, and RoCE by its GID. */
static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_port_attr port;
	struct ibv_qp_attr to = {
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.timeout = 14,
		.retry_cnt = 7,
		.ah_attr = { .port_num = PORT, .grh.hop_limit = 1 },
	};

	check(!ibv_query_port(qp->context, PORT, &port), "ibv_query_port");
	check(!ibv_query_gid(qp->context, PORT, 0, &to.ah_attr.grh.dgid), "ibv_query_gid");
	to.ah_attr.dlid = port.lid;
	to.ah_attr.is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET;
	move_qp(qp, &to, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move_qp(qp, &to, IBV_QPS_RTR,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move_qp(qp, &to, IBV_QPS_RTS,
		IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC);
}

static struct ibv_context *open_first_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *device;

	check(devices && devices[0], "the search for an RDMA device");
	device = ibv_open_device(devices[0]);
	check(device, "ibv_open_device");
	ibv_free_device_list(devices);
	return device;
}

int main(int argc, char **argv)
{
	size_t messages = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	struct ibv_context *device;
	struct ibv_qp *sender, *receiver;
	bool sent;

	if (messages < 1 || messages > MOST_SLOTS) {
		fprintf(stderr, "usage: inbox MESSAGES, from 1 to %d\n", MOST_SLOTS);
		return 2;
	}
	device = open_first_device();
	pd = ibv_alloc_pd(device);
	check(pd, "ibv_alloc_pd");
	cq = ibv_create_cq(device, 4, NULL, NULL, 0);
	check(cq, "ibv_create_cq");
	sender = create_qp();
	receiver = create_qp();
	connect_qp(sender, receiver);
	connect_qp(receiver, sender);

	sent = send_all(sender, messages);
	if (sent)
		printf("inbox: %zu messages were delivered\n", messages);

	check(!ibv_destroy_qp(sender) && !ibv_destroy_qp(receiver), "ibv_destroy_qp");
	check(!ibv_destroy_cq(cq) && !ibv_dealloc_pd(pd) && !ibv_close_device(device), "closing");
	return sent ? 0 : 1;
}
