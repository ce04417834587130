/* A robust mutex that is never unlocked. The kernel marks it, and wakes `run`, as its holder ends.
 */
#include "tracepoint/internal.h"

static bool make_mutex(struct shared_lifeline *line)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	return !pthread_mutex_init(&line->mutex, &kind);
}

static void take_lifeline(struct shared_session *session, struct process *process)
{
	uint16_t index = 0;

	while (index < MAX_LIFELINES && atomic_exchange(&session->lifelines[index].is_taken, true))
		index++;
	if (index < MAX_LIFELINES && make_mutex(&session->lifelines[index]))
		atomic_store(&process->lifeline, &session->lifelines[index].mutex);
	atomic_store(&session->lifeline_numbers[process->member], index + 1);
	wake_run();
}

void rdmatrace_hold_lifeline(void)
{
	if (rdmatrace_join() < 0)
		return;
	if (!atomic_exchange(&rdmatrace_process->wants_lifeline, true))
		take_lifeline(rdmatrace_session, rdmatrace_process);

	pthread_mutex_t *mutex = atomic_load(&rdmatrace_process->lifeline);

	if (mutex && pthread_mutex_trylock(mutex) == EOWNERDEAD)
		pthread_mutex_consistent(mutex);
}
