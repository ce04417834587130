/*
 * One process with two connected QPs and one planted fault, which writes its own WQEs and reads its
 * own CQEs. Lines that start with "truth" say what really happened. The status is 0 if the NIC did
 * what the mode expects, even where that is to fail a request.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devx_faults/plan.h"
#include "devx_faults/region.h"
#include "devx_faults/rings.h"
#include "support.h"

enum { HEALTHY_REQUESTS = 10, NOP_BATCH = 128, SPLIT_PIECES = 4, FILLING = 'A' };
enum {
	ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
		     IBV_ACCESS_REMOTE_ATOMIC
};

static struct plan plan;
static struct queue sender, receiver;
/* The fault is planted in `suspect`. Healthy requests use only the first two. */
static struct region local, remote, suspect, successor;
static struct {
	uint64_t requests, bytes, nops;
} done;

static void connect_queue(struct queue *queue, const struct queue *peer)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		MUST(plan.maker->move(queue, state, peer->qpn));
}

static struct request healthy_request(void)
{
	return (struct request){
		.opcode = plan.operation->opcode,
		.signalled = true,
		.inlined = plan.operation->inlined,
		.pieces = plan.split ? SPLIT_PIECES : 1,
		.local = { (uintptr_t)local.bytes, plan.operation->size, local.key },
		.remote = (uintptr_t)remote.bytes,
		.rkey = remote.key,
	};
}

static void expect_message(void)
{
	if (plan.operation->opcode == MLX5_OPCODE_SEND)
		rings_post_receive(&receiver, (struct ibv_sge){ (uintptr_t)remote.bytes,
								REGION_SIZE, remote.key });
}

static void post_healthy(bool signalled)
{
	struct request request = healthy_request();

	request.signalled = signalled;
	expect_message();
	rings_post(&sender, &request);
	done.requests++;
	done.bytes += request.local.length;
}

static void run_healthy(void)
{
	post_healthy(true);
	MUST(!rings_await(&sender).syndrome);
	MUST(plan.operation->opcode != MLX5_OPCODE_SEND || !rings_await(&receiver).syndrome);
}

/* No-ops move the counters and fill the CQ without touching the wire. */
static void skip_blocks(uint32_t count)
{
	while (count) {
		uint32_t batch = count < NOP_BATCH ? count : NOP_BATCH;

		for (uint32_t i = 0; i < batch; i++)
			rings_post(&sender, &(struct request){ .opcode = MLX5_OPCODE_NOP,
							       .signalled = true });
		for (uint32_t i = 0; i < batch; i++)
			MUST(!rings_await(&sender).syndrome);
		count -= batch;
		done.nops += batch;
	}
}

/* So that the next request but `ahead` begins in the ring's last block. */
static void skip_to_last_block(uint32_t ahead)
{
	skip_blocks((UINT32_MAX - sender.blocks_posted - ahead) % sender.qp.sq.wqe_cnt);
}

static void spoil(struct request *request)
{
	unsigned rights = ALL_RIGHTS & ~(plan.mode == ACCESS_DENIED ? plan.operation->right : 0);
	bool atomic = request->opcode == MLX5_OPCODE_ATOMIC_FA;

	suspect = region_register(&plan.port, rights, plan.devx_key);
	printf("truth region key=%#x %p+%d\n", suspect.key, (void *)suspect.bytes, REGION_SIZE);
	if (plan.mode == BAD_LKEY) {
		request->local.addr = (uintptr_t)suspect.bytes;
		request->local.lkey = suspect.key;
	} else {
		request->remote = (uintptr_t)suspect.bytes;
		request->rkey = suspect.key;
	}
	/* An atomic must be aligned, and so cannot straddle the end. */
	if (plan.mode == OUT_OF_RANGE)
		request->remote += REGION_SIZE - (atomic ? 0 : request->local.length / 2);
	if (plan.mode == STALE_KEY || plan.mode == REUSED_KEY || plan.mode == BAD_LKEY)
		region_release(&suspect);
	if (plan.mode == REUSED_KEY) {
		successor = region_register(&plan.port, rights, false);
		printf("truth successor key=%#x %p+%d\n", successor.key, (void *)successor.bytes,
		       REGION_SIZE);
	}
}

static bool is_planned(uint8_t syndrome)
{
	if (plan.mode == RNR)
		return syndrome == MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR;
	if (plan.mode == BAD_LKEY)
		return syndrome == MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
	/* A ConnectX-6 is reported to call a missing right an invalid request. */
	return syndrome == MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR ||
	       (plan.mode == ACCESS_DENIED && syndrome == MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
}

/* Without a signal of its own, the request goes between two healthy ones, as in a batch. */
static void run_faulty(void)
{
	struct request request = healthy_request(), follower = request;
	struct mlx5_err_cqe cqe;
	uint16_t counter;

	if (plan.mode != RNR)
		spoil(&request);
	if (plan.unsignalled)
		post_healthy(false);
	if (plan.mode != RNR)
		expect_message();
	counter = (uint16_t)sender.blocks_posted;
	printf("truth request opcode=%#x counter=%u lkey=%#x rkey=%#x %#" PRIx64 "+%u\n",
	       request.opcode, counter, request.local.lkey, request.rkey,
	       plan.mode == BAD_LKEY || plan.mode == RNR ? request.local.addr : request.remote,
	       request.local.length);
	request.signalled = !plan.unsignalled;
	rings_post(&sender, &request);
	if (plan.unsignalled)
		rings_post(&sender, &follower);
	cqe = rings_await(&sender);
	printf("truth completion syndrome=%#x vendor=%#x counter=%u\n", cqe.syndrome,
	       cqe.vendor_err_synd, be16toh(cqe.wqe_counter));
	MUST(is_planned(cqe.syndrome) && be16toh(cqe.wqe_counter) == counter);
	MUST(!plan.unsignalled || rings_await(&sender).syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

static void check_data(void)
{
	uint8_t opcode = plan.operation->opcode;
	uint32_t size = plan.operation->size;

	if (opcode == MLX5_OPCODE_ATOMIC_FA)
		MUST(memcmp(local.bytes, remote.bytes, size) != 0 &&
		     memchr(remote.bytes, HEALTHY_REQUESTS, size));
	else
		MUST(!memcmp(local.bytes, remote.bytes, size));
}

static void recover(void)
{
	MUST(plan.maker->move(&sender, IBV_QPS_RESET, 0));
	MUST(plan.maker->move(&receiver, IBV_QPS_RESET, 0));
	rings_restart(&sender);
	rings_restart(&receiver);
	connect_queue(&sender, &receiver);
	connect_queue(&receiver, &sender);
	run_healthy();
}

static void run_traffic(void)
{
	uint32_t blocks_per_request = 0;

	connect_queue(&sender, &receiver);
	connect_queue(&receiver, &sender);
	if (plan.wrap)
		skip_blocks(UINT16_MAX + 1);
	for (unsigned i = 0; i < HEALTHY_REQUESTS; i++) {
		uint32_t before = sender.blocks_posted;

		run_healthy();
		blocks_per_request = sender.blocks_posted - before;
	}
	check_data();
	if (plan.split)
		skip_to_last_block(plan.unsignalled ? blocks_per_request : 0);
	if (plan.mode != CLEAN) {
		run_faulty();
	} else {
		if (plan.unsignalled)
			post_healthy(false);
		run_healthy();
	}
	if (plan.recover)
		recover();
	printf("truth traffic requests=%" PRIu64 " bytes=%" PRIu64 " nops=%" PRIu64 " blocks=%u\n",
	       done.requests, done.bytes, done.nops, sender.blocks_posted);
}

static void skip_a_state(void)
{
	MUST(plan.maker->move(&sender, IBV_QPS_INIT, receiver.qpn));
	MUST(!plan.maker->move(&sender, IBV_QPS_RTS, receiver.qpn));
}

static void end(void)
{
	struct queue *queues[] = { &sender, &receiver };
	struct region *regions[] = { &local, &remote, &suspect, &successor };

	for (size_t i = 0; i < COUNT(queues); i++) {
		if (plan.rings == RINGS_UNMAPPED)
			rings_unmap(queues[i]);
		else if (plan.rings == RINGS_PROTECTED)
			rings_protect(queues[i]);
	}
	sleep_seconds(plan.linger_seconds);
	if (plan.ending == END_ABORT)
		abort();
	if (plan.ending == END_EXIT)
		return;
	for (size_t i = 0; i < COUNT(queues); i++)
		plan.maker->destroy(queues[i]);
	for (size_t i = 0; i < COUNT(regions); i++)
		region_release(regions[i]);
	port_close(&plan.port);
}

int main(int argc, char **argv)
{
	plan_read(&plan, argc, argv);
	setlinebuf(stdout);
	port_open(&plan.port);
	sender.port = receiver.port = &plan.port;
	plan.maker->create(&sender, plan.cqe_size);
	plan.maker->create(&receiver, plan.cqe_size);
	local = region_register(&plan.port, IBV_ACCESS_LOCAL_WRITE, plan.devx_key);
	remote = region_register(&plan.port, ALL_RIGHTS, plan.devx_key);
	memset(local.bytes, FILLING, REGION_SIZE);
	printf("truth queues pid=%d sender=%#x receiver=%#x\n", getpid(), sender.qpn, receiver.qpn);
	if (plan.mode == REFUSED)
		skip_a_state();
	else
		run_traffic();
	end();
	return 0;
}
