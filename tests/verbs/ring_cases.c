/* Rings that the software NIC cannot give. The program writes both the WQEs and the CQEs. */
#undef NDEBUG
#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "rig.h"
#include "standin_devx.h"

enum { CREATE_CQ = 0x400, CREATE_QP = 0x500, RST2INIT = 0x502, INIT2RTR = 0x503, RTR2RTS = 0x504 };
enum { TO_ERROR = 0x507, CQ_CONTEXT = 0x80, QP_CONTEXT = 0xc0 };
enum { CQ_IS_COLLAPSED = 0xb, CQ_IS_COMPRESSED = 0x11 };
enum { LOG_SIZE = 4, SIZE = 1 << LOG_SIZE, BLOCK = 64, SEGMENT = 16 };
enum { WQE_SEND = 0x0a, SENT = 0, SEND_ERROR = 13, RECEIVE_ERROR = 14 };
enum { TOO_LONG = 0x01, PROTECTION = 0x04, FLUSH = 0x05, TIMED_OUT = 0x15, ABORTED = 0x22 };
enum { PAGE_FAULT = 0x93, ACCESS_EVENT = 0x11, LAST_WQE_EVENT = 0x13 };

struct rings {
	uint8_t receives[SIZE][SEGMENT], sends[SIZE][BLOCK], completions[SIZE][BLOCK];
	uint8_t doorbells[2][8];
};

static struct rings *rings;
static uint8_t in[272], out[16];
static void *qp;
static uint32_t qpn;
static unsigned posted, completed;

/* Offsets and widths are in bits. */
static void put(uint8_t *bytes, unsigned offset, unsigned width, uint64_t value)
{
	for (unsigned bit = offset + width; bit-- > offset; value >>= 1) {
		bytes[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);
		bytes[bit / 8] |= (uint8_t)((value & 1) << (7 - bit % 8));
	}
}

static void begin(unsigned command)
{
	memset(in, 0, sizeof(in));
	put(in, 0, 16, command);
}

static uint32_t *create(struct rig *rig)
{
	return mlx5dv_devx_obj_create(rig->context, in, sizeof(in), out, sizeof(out));
}

static void move(unsigned command)
{
	begin(command);
	put(in, QP_CONTEXT + 0x1e8, 8, 1);
	put(in, QP_CONTEXT + 0xa8, 24, 0x777);
	put(in, QP_CONTEXT + 0xf0, 16, 9);
	put(in, QP_CONTEXT + 0x40, 3, IBV_MTU_1024);
	CHECK(!mlx5dv_devx_obj_modify(qp, in, sizeof(in), out, sizeof(out)));
}

/* `cq_flag` is the offset of a bit to set in the CQ's context, or 0. */
static void connect_over(struct rig *rig, uint32_t umem, unsigned cq_flag)
{
	begin(CREATE_CQ);
	put(in, 0x280, 64, offsetof(struct rings, completions));
	put(in, 0x2c0, 32, umem);
	put(in, CQ_CONTEXT + cq_flag, 1, cq_flag != 0);
	put(in, CQ_CONTEXT + 0x20, 32, umem);
	put(in, CQ_CONTEXT + 0x63, 5, LOG_SIZE);
	put(in, CQ_CONTEXT + 0x1c0, 64, offsetof(struct rings, doorbells[1]));

	uint32_t cq = *create(rig);

	begin(CREATE_QP);
	put(in, 0x840, 32, umem);
	put(in, QP_CONTEXT + 0x49, 4, LOG_SIZE);
	put(in, QP_CONTEXT + 0x51, 4, LOG_SIZE);
	put(in, QP_CONTEXT + 0x3e8, 24, cq);
	put(in, QP_CONTEXT + 0x4e8, 24, cq);
	put(in, QP_CONTEXT + 0x500, 64, offsetof(struct rings, doorbells[0]));
	put(in, QP_CONTEXT + 0x720, 32, umem);
	qp = create(rig);
	qpn = *(uint32_t *)qp;
	move(RST2INIT);
	move(INIT2RTR);
	move(RTR2RTS);
}

static void connect_with(struct rig *rig, unsigned cq_flag)
{
	rings = (struct rings *)map_pages(1, MAP_PRIVATE);
	connect_over(rig, *mlx5dv_devx_umem_reg(rig->context, rings, sizeof(*rings), 0), cq_flag);
}

static void put_segment(uint8_t *segment, struct ibv_sge sge)
{
	put(segment, 0, 32, sge.length);
	put(segment, 32, 32, sge.lkey);
	put(segment, 64, 64, sge.addr);
}

static void ring_doorbell(void)
{
	put(rings->doorbells[0], 32, 32, ++posted);
}

static void post(const struct ibv_sge *list, unsigned count)
{
	uint8_t *wqe = rings->sends[posted % SIZE];

	put(wqe, 8, 16, posted);
	put(wqe, 24, 8, WQE_SEND);
	put(wqe, 32, 24, qpn);
	put(wqe, 56, 8, 1 + count);
	put(wqe, 88, 8, 0x08);
	for (size_t i = 0; i < count; i++)
		put_segment(wqe + (1 + i) * SEGMENT, list[i]);
	ring_doorbell();
}

static void complete(unsigned type, unsigned index, unsigned syndrome, unsigned vendor_syndrome)
{
	uint8_t *cqe = rings->completions[completed % SIZE];

	put(cqe, 54 * 8, 16, vendor_syndrome << 8 | syndrome);
	put(cqe, 57 * 8, 24, qpn);
	put(cqe, 60 * 8, 16, index);
	__atomic_store_n(&cqe[63], (uint8_t)(type << 4 | (completed / SIZE & 1)), __ATOMIC_RELEASE);
	completed++;
}

static void send_one(struct rig *rig)
{
	const struct ibv_sge sge = sge_in(rig->mr, 0);

	connect_with(rig, 0);
	post(&sge, 1);
}

static void time_out(struct rig *rig)
{
	send_one(rig);
	complete(SEND_ERROR, 0, TIMED_OUT, 0x81);
}

static void wait_for_line(void)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

static void on_gpu(struct rig *rig)
{
	/* For a dma-buf the address is an offset. These pages would pass for rings. */
	struct standin_umem_request request = { map_pages(1, MAP_PRIVATE), sizeof(*rings),
						.comp_mask = STANDIN_UMEM_IS_DMA_BUF };

	rings = request.addr;
	connect_over(rig, *mlx5dv_devx_umem_reg_ex(rig->context, &request), 0);
	complete(SEND_ERROR, 0, TIMED_OUT, 0);
}

static void collapsed(struct rig *rig)
{
	connect_with(rig, CQ_IS_COLLAPSED);
	complete(SEND_ERROR, 0, TIMED_OUT, 0);
}

static void compressed(struct rig *rig)
{
	connect_with(rig, CQ_IS_COMPRESSED);
	complete(SEND_ERROR, 0, TIMED_OUT, 0);
}

static void unknown_umem(struct rig *rig)
{
	connect_over(rig, 1, 0);
}

static void strange_wqes(struct rig *rig)
{
	connect_with(rig, 0);
	memset(rings->sends, 0x5a, sizeof(rings->sends));
	ring_doorbell();
}

static void strange_failure(struct rig *rig)
{
	strange_wqes(rig);
	complete(SEND_ERROR, 0, PROTECTION, 0);
}

static void fail_with_second(struct rig *rig, struct ibv_sge second)
{
	connect_with(rig, 0);
	post((struct ibv_sge[]){ sge_in(rig->mr, 0), second }, 2);
	complete(SEND_ERROR, 0, PROTECTION, 0);
}

static void second_buffer_too_far(struct rig *rig)
{
	fail_with_second(rig, sge_in(rig->mr, rig->mr->length - 1));
}

static void second_key_unknown(struct rig *rig)
{
	fail_with_second(rig, (struct ibv_sge){ (uintptr_t)rig->memory, 8, 0xbad00 });
}

static void released_after_failure(struct rig *rig)
{
	fail_with_second(rig, sge_in(rig->mr, 0));
	ibv_dereg_mr(rig->mr);
}

static void short_receive(struct rig *rig)
{
	connect_with(rig, 0);
	put_segment(rings->receives[1],
		    (struct ibv_sge){ (uintptr_t)rig->memory, 24, rig->mr->lkey });
	complete(RECEIVE_ERROR, SIZE + 1, TOO_LONG, 0);
}

static void aborted_receive(struct rig *rig)
{
	connect_with(rig, 0);
	complete(RECEIVE_ERROR, 0, ABORTED, PAGE_FAULT);
}

static void flushed_unasked(struct rig *rig)
{
	send_one(rig);
	complete(SEND_ERROR, 0, FLUSH, 0);
}

static void flushed_as_asked(struct rig *rig)
{
	send_one(rig);
	move(TO_ERROR);
	complete(SEND_ERROR, 0, FLUSH, 0);
	mlx5dv_devx_obj_destroy(qp);
}

static void take_event(struct rig *rig, unsigned type)
{
	uint8_t event[8 + 64] = { 0 }, copy[sizeof(event)];

	connect_with(rig, 0);
	put(event + 8, 8, 8, type);
	put(event + 8, 57 * 8, 24, qpn);
	mlx5dv_devx_get_event(event, copy, sizeof(copy));
}

static void access_event(struct rig *rig)
{
	take_event(rig, ACCESS_EVENT);
}

static void routine_event(struct rig *rig)
{
	take_event(rig, LAST_WQE_EVENT);
}

static void umem_too_large(struct rig *rig)
{
	CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ PAGE, PAGE }));
	exit(!mlx5dv_devx_umem_reg(rig->context, rig->memory, STANDIN_UMEM_LIMIT, 0));
}

static void then_raise(struct rig *rig)
{
	time_out(rig);
	raise(SIGKILL);
}

static void then_assert(struct rig *rig)
{
	time_out(rig);
	__assert_fail("!failed", __FILE__, __LINE__, __func__);
}

static void then_leave_at_once(struct rig *rig)
{
	time_out(rig);
	_exit(0);
}

static void then_leave_quickly(struct rig *rig)
{
	time_out(rig);
	quick_exit(0);
}

static void then_exec(struct rig *rig)
{
	time_out(rig);
	execlp("true", "true", NULL);
}

static void *release_and_exit(void *mr)
{
	/* The first thread has gone by now, or else this only tests the small stack. */
	usleep(50000);
	complete(SEND_ERROR, 0, TIMED_OUT, 0x81);
	ibv_dereg_mr(mr);
	_exit(0);
}

static void in_a_small_last_thread(struct rig *rig)
{
	pthread_attr_t small;
	pthread_t thread;

	send_one(rig);
	pthread_attr_init(&small);
	CHECK(!pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN));
	CHECK(!pthread_create(&thread, &small, release_and_exit, rig->mr));
	pthread_exit(NULL);
}

static void then_fork(struct rig *rig)
{
	time_out(rig);
	if (!fork())
		exit(0);
	wait(NULL);
}

static void then_wait(struct rig *rig)
{
	time_out(rig);
	wait_for_line();
}

static void stuck(struct rig *rig)
{
	const struct ibv_sge sge = sge_in(rig->mr, 0);

	send_one(rig);
	complete(SENT, 0, 0, 0);
	post(&sge, 1);
	wait_for_line();
}

static void idle(struct rig *rig)
{
	send_one(rig);
	complete(SENT, 0, 0, 0);
	wait_for_line();
}

const struct test_case cases[] = {
	CASE(on_gpu),
	CASE(collapsed),
	CASE(compressed),
	CASE(unknown_umem),
	CASE(strange_wqes),
	CASE(strange_failure),
	CASE(second_buffer_too_far),
	CASE(second_key_unknown),
	CASE(released_after_failure),
	CASE(short_receive),
	CASE(aborted_receive),
	CASE(flushed_unasked),
	CASE(flushed_as_asked),
	CASE(access_event),
	CASE(routine_event),
	CASE(umem_too_large),
	CASE(then_raise),
	CASE(then_assert),
	CASE(then_leave_at_once),
	CASE(then_leave_quickly),
	CASE(then_exec),
	CASE(in_a_small_last_thread),
	CASE(then_fork),
	CASE(then_wait),
	CASE(stuck),
	CASE(idle),
	{ 0 },
};
