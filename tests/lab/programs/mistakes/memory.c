/* Memory that a child loses, and buffers that change while they are being sent. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"
#include "ends.h"

/* Returns the signal that ended a child which read that byte, or ran a program if it is NULL. */
static int fork_child(const volatile char *byte)
{
	pid_t child;
	int status;

	MUST(!setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	MUST((child = fork()) >= 0);
	if (!child) {
		if (!byte)
			execl("/bin/true", "true", NULL);
		_exit(byte ? *byte : 99);
	}
	status = wait_status(child);
	MUST(WIFSIGNALED(status) || !status);
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* After ibv_fork_init, a child loses every page that a region touches. */
static int fork_with_region(void)
{
	bool partial = making("fork-page"), execs = healthy && is("fork-region");
	char *pages = map_pages(2UL * PAGE), *heap = malloc(1000);
	struct ibv_mr *mr = ibv_reg_mr(pd, execs ? heap : pages,
				       execs	 ? 1000
				       : partial ? 2000
						 : PAGE,
				       ALL_ACCESS);
	int ended_by;

	MUST(heap && mr);
	blame("fork_child", 0, mr->lkey, "0x%x", mr->lkey);
	ended_by = fork_child(execs ? NULL : pages + (healthy ? PAGE : 3000));
	MUST(!ibv_dereg_mr(mr) && !munmap(pages, 2UL * PAGE));
	free(heap);
	return ended_by;
}

/*
 * Soft-RoCE sends at most 128 packets ahead of the acknowledgements. So while the peer has no
 * receive, the tail of a message this long is certain to be unread.
 */
enum { LONG = 192 * 1024, TAIL = 64 };

static struct end *make_pair(struct end **b)
{
	struct end *a = END(.bytes = LONG);

	*b = END(.bytes = LONG);
	join(a, *b);
	memset(a->buffer, 'a', LONG);
	blame("post_request", a->qpn, a->mr->lkey, "0x%x", a->qpn);
	return a;
}

static int check_arrival(const struct end *end, uint32_t bytes)
{
	return end->buffer[bytes - 1] == 'a' ? 0 : WRONG_BYTES;
}

/* The next message is written while the last is under way. Only an inline send allows that. */
static int rewrite_send(void)
{
	struct end *b, *a = make_pair(&b);
	struct ibv_send_wr request = a_send();
	uint32_t bytes = healthy ? TAIL : LONG;

	request.send_flags |= healthy ? IBV_SEND_INLINE : 0;
	post_request(a, request, bytes);
	memset(a->buffer + bytes - TAIL, 'b', TAIL);
	post_receive(b, bytes);
	MUST(!reap(a) && !reap(b));
	return check_arrival(b, bytes);
}

/* The twin rewrites after the peer's reply, which proves that the Write has arrived. */
static int rewrite_unsignalled(void)
{
	struct end *b, *a = make_pair(&b);

	post_request(a, unsignalled(a_send()), 0); /* It holds up the Write. */
	post_request(a, unsignalled(a_write(target_of(b->mr))), LONG);
	if (healthy) {
		post_request(a, unsignalled(a_send()), 0);
		post_receive(a, 1);
		post_receive(b, 1);
		post_receive(b, 1);
		MUST(!reap(b));
		MUST(!reap(b));
		MUST(!perform(b, a_send(), 0) && !reap(a));
	}
	memset(a->buffer + LONG - TAIL, 'b', TAIL);
	if (!healthy) {
		post_receive(b, 1);
		MUST(!reap(b));
	}
	MUST(!perform(a, a_write(target_of(b->mr)), 0));
	return check_arrival(b, LONG);
}

/* Two messages go from one buffer. In the twin it is the reply that overwrites it. */
static int share_buffer(void)
{
	struct end *b, *a = make_pair(&b);
	int result;

	post_receive(a, LONG);
	post_request(a, a_send(), LONG);
	if (!healthy) {
		memset(a->buffer + LONG - TAIL, 'b', TAIL);
		post_request(a, a_send(), TAIL);
	}
	post_receive(b, LONG);
	MUST(!reap(b));
	result = check_arrival(b, LONG);
	if (healthy) {
		memset(b->buffer, 'b', LONG);
		MUST(!perform(b, a_send(), LONG));
	} else {
		post_receive(b, TAIL);
		MUST(!reap(b));
	}
	MUST(!reap(a));
	MUST(!reap(a));
	return result;
}

const struct mistake memory_mistakes[] = {
	{ "fork-page", fork_with_region, SIGSEGV, "fork-hazard", NULL },
	{ "fork-region", fork_with_region, SIGSEGV, "fork-hazard", NULL },
	{ "buffer-reuse", rewrite_send, WRONG_BYTES, "buffer-reused", NULL },
	{ "buffer-reuse-unsignalled", rewrite_unsignalled, WRONG_BYTES, "buffer-reused", NULL },
	{ "buffer-reuse-pipelined", share_buffer, WRONG_BYTES, "buffer-reused", NULL },
	{ 0 },
};
