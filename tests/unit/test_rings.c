/* The readers of rings, against rings that are written with rdma-core's own helpers. */
#include <infiniband/mlx5dv.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mlx5/summary.h"
#include "unit.h"

enum { SIZE = 64, QPN = 0x123456, ROUNDS = 3000, SEGMENTS_IN_BLOCK = 4 };

static struct {
	struct mlx5_wqe_data_seg sends[SIZE * SEGMENTS_IN_BLOCK];
	struct mlx5_cqe64 completions[SIZE];
	uint32_t doorbell;
	uint32_t posted, completed;
	struct shared_qp qp;
	struct cq_layout cq;
	unsigned seed;
} nic;

static int reset(void **unused)
{
	(void)unused;
	memset(&nic, 0, sizeof(nic));
	for (size_t i = 0; i < SIZE; i++)
		nic.completions[i].op_own = MLX5_CQE_INVALID << 4;
	nic.qp.sends = (struct send_layout){ (uintptr_t)nic.sends, (uintptr_t)&nic.doorbell, SIZE };
	nic.qp.qpn = QPN;
	nic.qp.type = QPT_RC;
	nic.qp.can_send = true;
	nic.cq =
		(struct cq_layout){ (uintptr_t)nic.completions, .entries = SIZE, .entry_size = 64 };
	nic.seed = 1;
	return 0;
}

static unsigned below(unsigned limit)
{
	return (unsigned)rand_r(&nic.seed) % limit;
}

static void *segment(size_t number)
{
	return &nic.sends[((size_t)nic.posted * SEGMENTS_IN_BLOCK + number) %
			  ARRAY_SIZE(nic.sends)];
}

/* A Write with that many buffers, of 100 bytes each. */
static void post(unsigned buffers)
{
	uint8_t size = (uint8_t)(2 + buffers);

	mlx5dv_set_ctrl_seg(segment(0), (uint16_t)nic.posted, MLX5_OPCODE_RDMA_WRITE, 0, QPN,
			    MLX5_WQE_CTRL_CQ_UPDATE, size, 0, 0);
	*(struct mlx5_wqe_raddr_seg *)segment(1) =
		(struct mlx5_wqe_raddr_seg){ htobe64(0xabc000), htobe32(0x4201), 0 };
	for (unsigned i = 0; i < buffers; i++)
		mlx5dv_set_data_seg(segment(2 + i), 100, 0x3300 + i, 0x5000 + i);
	nic.posted += (size + SEGMENTS_IN_BLOCK - 1U) / SEGMENTS_IN_BLOCK;
	nic.doorbell = htobe32(nic.posted & 0xffff);
}

static void counts_are_exact_while_the_ring_has_all(void **unused)
{
	struct send_counts counts = { .since = 1 };
	uint64_t requests = 0, bytes = 0;

	(void)unused;
	for (uint64_t now = 2; now < ROUNDS || nic.posted < 1 << 17; now++) {
		for (uint32_t room = below(SIZE - 8), start = nic.posted;
		     nic.posted - start < room;) {
			unsigned buffers = below(30);

			post(buffers);
			requests++;
			bytes += 100 * (uint64_t)buffers;
		}
		assert_true(send_ring_count(getpid(), &nic.qp, &counts, now));
		assert_int_equal(counts.requests, requests);
		assert_int_equal(counts.bytes, bytes);
	}
	assert_false(counts.is_estimated || counts.is_unrecognised);
}

static void what_was_overwritten_is_estimated(void **unused)
{
	struct send_counts counts = { .since = 1 };

	(void)unused;
	for (unsigned i = 0; i < 1000; i++)
		post(8);
	assert_true(send_ring_count(getpid(), &nic.qp, &counts, 2));
	assert_true(counts.is_estimated);
	assert_int_equal(counts.requests, 1000);
	assert_int_equal(counts.bytes, 800000);
}

static void a_wqe_is_read_round_the_end_and_only_by_its_own_index(void **unused)
{
	struct wqe wqe;

	(void)unused;
	nic.posted = 3 * SIZE - 1;
	post(5);
	assert_true(send_ring_read(getpid(), &nic.qp, 3 * SIZE - 1, &wqe));
	assert_int_equal(wqe.rkey, 0x4201);
	assert_int_equal(wqe.remote_address, 0xabc000);
	assert_int_equal(wqe.total, 500);
	assert_int_equal(wqe.segments[4].lkey, 0x3304);
	assert_false(send_ring_read(getpid(), &nic.qp, 2 * SIZE - 1, &wqe));
}

static void complete(void)
{
	nic.completions[nic.completed % SIZE] =
		(struct mlx5_cqe64){ .sop_drop_qpn = htobe32(QPN),
				     .wqe_counter = htobe16((uint16_t)nic.completed),
				     .op_own = MLX5_CQE_REQ << 4 | (nic.completed / SIZE & 1) };
	nic.completed++;
}

static void expect_next(void *context, const struct cqe *cqe)
{
	uint32_t *next = context;

	assert_int_equal(cqe->index, (uint16_t)(*next)++);
}

static void each_completion_is_met_once_and_in_order(void **unused)
{
	struct cq_cursor cursor = { 0 };

	(void)unused;
	for (unsigned round = 0; round < ROUNDS; round++) {
		uint32_t count = below(4) ? below(SIZE) : below(5 * SIZE), next = nic.completed;

		for (uint32_t i = 0; i < count; i++)
			complete();
		if (count >= SIZE)
			next = nic.completed - SIZE;
		assert_int_equal(cq_ring_read(getpid(), &nic.cq, &cursor, expect_next, &next),
				 count >= SIZE ? CQ_OVERTAKEN : CQ_IN_STEP);
		assert_int_equal(next, nic.completed);
	}
}

static void ignore_request(void *context, const struct ring_request_summary *request)
{
	(void)context;
	assert_in_range(request->sges, 0, MOST_SEGMENTS);
}

static void describe_any(void *context, const struct cqe *cqe)
{
	struct cqe failure = *cqe;

	failure.index %= SIZE;
	failure.syndrome = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
	ring_describe_failure(context, &failure, ignore_request, NULL);
}

/* The sanitizers are the judges of this one. */
static void noise_is_read_within_bounds(void **unused)
{
	static const uint8_t opcodes[] = { 0x00, 0x08, 0x0a, 0x10, 0x11, 0x15 };
	struct ring_view view = { .pid = getpid(), .qp = &nic.qp, .counts.since = 1 };
	struct cq_cursor cursor = { 0 };

	(void)unused;
	for (unsigned round = 0; round < ROUNDS / 10; round++) {
		for (size_t i = 0; i < sizeof(nic.sends); i++) {
			((uint8_t *)nic.sends)[i] = (uint8_t)below(256);
			((uint8_t *)nic.completions)[i] = (uint8_t)below(256) & 0xf3;
		}
		for (nic.posted = 0; nic.posted < SIZE; nic.posted++)
			mlx5dv_set_ctrl_seg(segment(0), (uint16_t)nic.posted,
					    opcodes[below(sizeof(opcodes))], 0, QPN, 0,
					    (uint8_t)below(64), 0, 0);
		nic.doorbell = htobe32(below(SIZE));
		nic.qp.type = round % 2 ? QPT_RC : QPT_DCI;
		assert_true(send_ring_count(getpid(), &nic.qp, &view.counts, 2));
		cq_ring_read(getpid(), &nic.cq, &cursor, describe_any, &view);
	}
}

static void a_ring_that_cannot_be_read_does_not_fault(void **unused)
{
	void *barred = mmap(NULL, sizeof(nic.sends), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)unused;
	post(1);
	nic.qp.sends.buffer = nic.cq.buffer = (uintptr_t)barred;
	assert_false(send_ring_count(getpid(), &nic.qp, &(struct send_counts){ 0 }, 2));
	assert_int_equal(
		cq_ring_read(getpid(), &nic.cq, &(struct cq_cursor){ 0 }, expect_next, NULL),
		CQ_UNREADABLE);
	munmap(barred, sizeof(nic.sends));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(counts_are_exact_while_the_ring_has_all, reset),
		cmocka_unit_test_setup(what_was_overwritten_is_estimated, reset),
		cmocka_unit_test_setup(a_wqe_is_read_round_the_end_and_only_by_its_own_index,
				       reset),
		cmocka_unit_test_setup(each_completion_is_met_once_and_in_order, reset),
		cmocka_unit_test_setup(noise_is_read_within_bounds, reset),
		cmocka_unit_test_setup(a_ring_that_cannot_be_read_does_not_fault, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
