#include "forks.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dice.h"
#include "idle_qps.h"
#include "log.h"
#include "memory.h"
#include "traffic.h"

static _Noreturn void be_child(struct ibv_qp *qp, struct ibv_mr *mr)
{
	int status = (int)roll(3);

	forget_link();
	for (int i = 0; i < 3; i++) {
		change_memory();
		use_link();
	}
	post_odd_receives(qp, NULL, any_bytes());
	CALL(ibv_destroy_qp, qp);
	CALL(ibv_dereg_mr, mr);
	if (one_in(3))
		_exit(status);
	if (one_in(2))
		_Exit(status);
	exit(status);
}

void fork_a_child(void)
{
	struct rig rig = rig_open();
	struct ibv_qp *qp = rig_loop(&rig);
	struct ibv_mr *mr = rig_region(&rig);
	uint64_t seed = roll(1000000);
	int status;

	errno = UNTOUCHED;

	pid_t child = fork();

	if (child == 0) {
		log_status("fork", 0);
		seed_dice(seed);
		be_child(qp, mr);
	}
	MUST(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) < 3);
	detail("child_status=%d", WEXITSTATUS(status));
	/* The child has destroyed both. */
	CALL(ibv_destroy_qp, qp);
	CALL(ibv_dereg_mr, mr);
	CALL(ibv_close_device, rig.context);
}
