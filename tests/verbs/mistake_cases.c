/* Refused posts, reused buffers, and the uses of remote keys. */
#include "rig.h"

enum { SIGNALLED = IBV_SEND_SIGNALED, MANY = 20000 };

static void refused_posts(struct rig *rig)
{
	struct ibv_send_wr *bad, refused = { .wr_id = REFUSE };

	for (int i = 0; i < MANY; i++) {
		CHECK(ibv_post_send(rig->qp, &refused, &bad) == ENOMEM);
		post_send(rig->qp, 1, SIGNALLED, sge_in(rig->mr, 0));
		await(rig->cq, 1);
	}
}

static void send_start(struct rig *rig, unsigned flags)
{
	post_send(rig->qp, 1, flags, (struct ibv_sge){ (uintptr_t)rig->memory, 64, rig->mr->lkey });
}

static void written_early(struct rig *rig)
{
	send_start(rig, SIGNALLED);
	rig->memory[63]++;
	await(rig->cq, 1);
}

static void written_before_a_later_completion(struct rig *rig)
{
	send_start(rig, 0);
	rig->memory[63]++;
	post_send(rig->qp, 2, SIGNALLED, sge_in(rig->mr, PAGE));
	await(rig->cq, 1);
}

static void written_in_time(struct rig *rig)
{
	send_start(rig, SIGNALLED);
	await(rig->cq, 1);
	rig->memory[63]++;
	send_start(rig, SIGNALLED);
	await(rig->cq, 1);
}

static void written_beside(struct rig *rig)
{
	send_start(rig, SIGNALLED);
	rig->memory[64]++;
	await(rig->cq, 1);
}

static void written_after_inline(struct rig *rig)
{
	send_start(rig, SIGNALLED | IBV_SEND_INLINE);
	rig->memory[63]++;
	await(rig->cq, 1);
}

static void written_after_an_answer(struct rig *rig)
{
	send_start(rig, 0);
	post_receive(rig->qp, 2, sge_in(rig->mr, PAGE));
	await(rig->cq, 1);
	rig->memory[63]++;
	send_start(rig, SIGNALLED);
	await(rig->cq, 1);
}

static void unreadable_at_completion(struct rig *rig)
{
	send_start(rig, SIGNALLED);
	CHECK(mprotect(rig->memory, PAGE, PROT_NONE) == 0);
	await(rig->cq, 1);
}

static void write_to(struct rig *rig, uint32_t rkey, size_t offset)
{
	const struct ibv_mr target = { .rkey = rkey, .addr = rig->memory + offset };

	post_write(rig->qp, 1, SIGNALLED, sge_in(rig->mr, 0), &target);
	await(rig->cq, 1);
}

static void two_keys(struct rig *rig)
{
	write_to(rig, 0x701, 8);
	for (int i = 0; i < MANY; i++)
		write_to(rig, 0x802, 16);
	write_to(rig, 0x802, 24);
}

static void many_keys(struct rig *rig)
{
	for (uint32_t i = 1; i <= MANY; i++)
		write_to(rig, i, 0);
}

const struct test_case cases[] = {
	CASE(refused_posts),
	CASE(written_early),
	CASE(written_before_a_later_completion),
	CASE(written_in_time),
	CASE(written_beside),
	CASE(written_after_inline),
	CASE(written_after_an_answer),
	CASE(unreadable_at_completion),
	CASE(two_keys),
	CASE(many_keys),
	{ 0 },
};
