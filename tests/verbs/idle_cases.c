/* Programs that have a connected QP and wait for a line of input, and threads that share nothing.
 */
#include <pthread.h>

#include "rig.h"

static void idle(struct rig *rig)
{
	post_send(rig->qp, 1, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
	await(rig->cq, 1);
	post_receive(rig->qp, NEVER_COMPLETE, sge_in(rig->mr, 0));
	puts("waiting");
	say("pid", (uintptr_t)getpid());
	getchar();
}

static void *go_on(void *rig)
{
	usleep(50000);
	idle(rig);
	exit(0);
}

/* The thread that opened the device ends first. */
static void orphaned(struct rig *rig)
{
	static struct rig kept;
	pthread_t thread;

	kept = *rig;
	pthread_create(&thread, NULL, go_on, &kept);
	pthread_exit(NULL);
}

enum { THREADS = 4, ROUNDS = 3000 };

static void *exchange(void *context)
{
	struct rig *rig = context;

	for (uint64_t i = 0; i < ROUNDS; i++) {
		post_receive(rig->qp, i, sge_in(rig->mr, 0));
		post_send(rig->qp, i, 0, sge_in(rig->mr, 0));
		post_send(rig->qp, i, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
		await(rig->cq, 2);
	}
	return NULL;
}

static void own_queues(struct rig *rig)
{
	struct rig rigs[THREADS];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		rigs[i] = *rig;
		rigs[i].cq = ibv_create_cq(rig->context, 256, NULL, NULL, 0);
		rigs[i].qp = new_qp(rig, rigs[i].cq, NULL);
		connect_qp(rigs[i].qp, 0x999);
		pthread_create(&threads[i], NULL, exchange, &rigs[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

const struct test_case cases[] = { CASE(idle), CASE(orphaned), CASE(own_queues), { 0 } };
