/* A robust mutex that is never unlocked. The kernel marks it, and wakes `run`, as its holder ends.
 */
#include "tracepoint/internal.h"

void rdmatrace_hold_lifeline(void)
{
	if (rdmatrace_join() < 0)
		return;

	struct shared_lifeline *line = &rdmatrace_session->lifelines[rdmatrace_process->member];
	enum lifeline_state state = LIFELINE_UNMADE;

	if (atomic_compare_exchange_strong(&rdmatrace_process->lifeline, &state, LIFELINE_MAKING)) {
		pthread_mutexattr_t kind;

		pthread_mutexattr_init(&kind);
		pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
		pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
		if (pthread_mutex_init(&line->mutex, &kind))
			return;
		atomic_store(&rdmatrace_process->lifeline, state = LIFELINE_MADE);
	}
	if (state != LIFELINE_MADE)
		return;

	int result = pthread_mutex_trylock(&line->mutex);

	if (result == EOWNERDEAD)
		result = pthread_mutex_consistent(&line->mutex);
	if (!result)
		wake_run();
}
