/* Whether a process still runs, on children of the test. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/host/process.h"
#include "capture/own/facts.h"
#include "unit.h"

static void test_from_birth_to_burial(void **state)
{
	uint64_t before = monotonic_now();
	pid_t child = fork();
	siginfo_t end;

	(void)state;
	assert_true(child >= 0);
	if (!child)
		_exit(pause());

	bool runs = process_runs_since(child, monotonic_now());
	/* Whoever had its pid then was another. */
	bool ran_earlier = process_runs_since(child, elapsed(2 * NS_PER_S, before));

	kill(child, SIGKILL);
	assert_true(runs);
	assert_false(ran_earlier);
	waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT);
	assert_false(process_runs_since(child, monotonic_now()));
	waitpid(child, NULL, 0);
	assert_false(process_runs_since(child, before));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_from_birth_to_burial) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
