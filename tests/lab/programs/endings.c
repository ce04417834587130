// Link with: rig/rig.c -libverbs
/*
 * Usage: endings exit-0|exit-3|crash|await-term
 * Makes one Write, tells its status, and ends in that way. Before await-term, its key is stale.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig/rig.h"

static void write_once(bool with_stale_key)
{
	struct rig rig = rig_open();
	struct ibv_mr *from = rig_region(&rig), *to = rig_region(&rig);
	struct target target = target_of(to);

	MUST(!with_stale_key || !ibv_dereg_mr(to));
	tell("status", rig_write(rig_loop(&rig), from, target));
	MUST(with_stale_key || !ibv_dereg_mr(to));
	MUST(!ibv_dereg_mr(from));
}

static void await_term(void)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	write_once(true);
	tell("signal", sigtimedwait(&term, NULL, &(struct timespec){ .tv_sec = 60 }));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	tell("pid", getpid());
	if (!strcmp(argv[1], "await-term"))
		await_term();
	else
		write_once(false);
	if (!strcmp(argv[1], "crash"))
		abort();
	return strcmp(argv[1], "exit-3") ? 0 : 3;
}
