#include "model/core/program.h"

#include <signal.h>

#include "model/core/analysis.h"

void program_started(struct origin *origin, const char *command, int32_t pid, int64_t rank)
{
	struct program_model *model = &origin->program;

	/* Printed recordings may be joined, and the first one's failure must stay. */
	if (model->command_has_ended && fate_is_bad(&model->command_fate))
		return;
	model->command = command;
	model->command_pid = pid;
	model->rank = rank;
	model->command_has_ended = false;
}

static struct fate *fate_of(struct program_model *model, int32_t pid)
{
	struct fate *fate = map_get(&model->live, (uint32_t)pid, 0);

	if (!fate) {
		fate = xcalloc(1, sizeof(*fate));
		*fate = (struct fate){ .pid = pid, .status = -1 };
		map_put(&model->live, (uint32_t)pid, 0, fate);
	}
	return fate;
}

void program_met(struct origin *origin, int32_t pid)
{
	struct fate *fate = fate_of(&origin->program, pid);

	origin->program.processes += !fate->is_counted;
	fate->is_counted = true;
}

void program_exiting(struct origin *origin, int32_t pid, int32_t status)
{
	struct fate *fate = fate_of(&origin->program, pid);

	fate->status = status;
	fate->alive_until = fate->dead_by = origin->now;
	fate->has_said_exit = true;
}

void program_seen(struct origin *origin, int32_t pid, bool is_alive)
{
	struct fate *fate = map_get(&origin->program.live, (uint32_t)pid, 0);

	if (!fate || fate->has_said_exit)
		return;
	if (is_alive)
		fate->alive_until = origin->now;
	else if (!fate->dead_by)
		fate->dead_by = origin->now;
}

void program_request_failed(struct origin *origin, int32_t pid)
{
	fate_of(&origin->program, pid)->failed_at = origin->now;
}

void program_ending(struct origin *origin, const struct fate *told)
{
	struct program_model *model = &origin->program;
	struct fate *fate = fate_of(model, told->pid);

	if (!fate->has_said_exit) {
		fate->alive_until = max_u64(fate->alive_until, told->alive_until);
		/* To a glance, a process whose first thread has ended looks dead too. */
		if (fate->dead_by <= fate->alive_until || fate->dead_by > told->dead_by)
			fate->dead_by = max_u64(told->dead_by, fate->alive_until);
	}
	fate->signal = told->signal;
	if (told->signal || fate->status < 0)
		fate->status = told->status;
	fate->how = told->signal ? PROCESS_KILLED : PROCESS_EXITED;
	if (model->command && !model->command_has_ended && told->pid == model->command_pid) {
		model->command_has_ended = true;
		model->command_fate = *fate;
	}
}

static void free_fate(void *fate)
{
	evidence_free(&((struct fate *)fate)->evidence);
	free(fate);
}

void program_process_gone(struct origin *origin, const struct event *event, int32_t pid,
			  enum process_end how)
{
	struct program_model *model = &origin->program;

	program_met(origin, pid);

	struct fate *fate = map_remove(&model->live, (uint32_t)pid, 0);

	fate->how = how;
	if (!fate->dead_by)
		fate->dead_by = origin->now;
	evidence_add(&fate->evidence, event, "the process is gone");
	endpoint_process_ended(&origin->endpoints, fate);
	owned_process_ended(origin, event, fate);
	if (how == PROCESS_REPLACED)
		fate_of(model, pid)->is_counted = true;
	if (fate->is_kept || fate_is_bad(fate))
		*vector_push(&model->ended) = fate;
	else
		free_fate(fate);
}

const struct fate *program_next_failure(const struct program_model *model, size_t *at)
{
	bool command_failed = model->command_has_ended && fate_is_bad(&model->command_fate);

	if (!(*at)++ && command_failed)
		return &model->command_fate;
	for (*at = max_u64(*at, 2); *at - 2 < model->ended.count; ++*at) {
		const struct fate *fate = model->ended.items[*at - 2];

		if (fate_is_bad(fate) && !(command_failed && fate->pid == model->command_pid))
			return fate;
	}
	return NULL;
}

static const char *signal_name(int32_t signal)
{
#define NAMED(name) [name] = #name
	static const char *const names[] = {
		NAMED(SIGHUP),	NAMED(SIGINT),	NAMED(SIGQUIT), NAMED(SIGILL),	NAMED(SIGTRAP),
		NAMED(SIGABRT), NAMED(SIGBUS),	NAMED(SIGFPE),	NAMED(SIGKILL), NAMED(SIGUSR1),
		NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
		NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS),
	};

	return (size_t)signal < ARRAY_SIZE(names) ? names[signal] : NULL;
}

void fate_describe(struct buf *out, const struct fate *fate)
{
	if (fate->how == PROCESS_REPLACED)
		buf_adds(out, "called exec");
	else if (fate->how == PROCESS_EXITED && fate->status < 0)
		buf_adds(out, "exited");
	else if (fate->how == PROCESS_EXITED)
		buf_addf(out, "exited with status %d", fate->status);
	else if (!fate->signal)
		buf_adds(out, "was killed");
	else if (signal_name(fate->signal))
		buf_addf(out, "was killed by %s (signal %d)", signal_name(fate->signal),
			 fate->signal);
	else
		buf_addf(out, "was killed by signal %d", fate->signal);
}

void program_free(struct program_model *model)
{
	for (size_t i = 0; i < model->ended.count; i++)
		free_fate(model->ended.items[i]);
	free(model->ended.items);
	map_free(&model->live, free_fate);
}
