#include "model/core/program.h"

#include "model/core/origin.h"

void program_started(struct origin *origin, const char *command, int32_t pid, int64_t rank)
{
	struct program *program = &origin->program;

	/* Printed recordings may be joined, and the first one's failure must stay. */
	if (program->command_has_ended && fate_is_bad(&program->command_fate))
		return;
	program->command = command;
	program->command_pid = pid;
	program->rank = rank;
	program->command_has_ended = false;
}

static struct process *follow(struct origin *origin, int32_t pid)
{
	struct process *process = process_obtain(origin, pid);

	process->is_followed = true;
	return process;
}

void program_met(struct origin *origin, int32_t pid)
{
	struct process *process = follow(origin, pid);

	origin->program.processes += !process->is_counted;
	process->is_counted = true;
}

void program_exiting(struct origin *origin, int32_t pid, int32_t status)
{
	struct fate *fate = &follow(origin, pid)->fate;

	fate->status = status;
	fate->alive_until = fate->dead_by = origin->now;
	fate->has_said_exit = true;
}

void program_seen(struct origin *origin, int32_t pid, bool is_alive)
{
	struct process *process = process_find(origin, pid);
	struct fate *fate = process && !process->is_gone ? &process->fate : NULL;

	if (!fate || fate->has_said_exit)
		return;
	if (is_alive)
		fate->alive_until = origin->now;
	else if (!fate->dead_by)
		fate->dead_by = origin->now;
}

void program_ending(struct origin *origin, const struct fate *told)
{
	struct program *program = &origin->program;
	struct fate *fate = &follow(origin, told->pid)->fate;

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
	if (program->command && !program->command_has_ended && told->pid == program->command_pid) {
		program->command_has_ended = true;
		program->command_fate = *fate;
	}
}

void program_process_gone(struct origin *origin, const struct event *event, int32_t pid,
			  enum process_end how)
{
	struct process *process = process_hold(follow(origin, pid));

	program_met(origin, pid);
	process_end(origin, process, event, how);
	if (fate_is_bad(&process->fate))
		*vector_push(&origin->program.failed) = process;
	else
		process_release(process);
}

const struct fate *program_next_failure(const struct program *program, size_t *at)
{
	bool command_failed = program->command_has_ended && fate_is_bad(&program->command_fate);

	if (!(*at)++ && command_failed)
		return &program->command_fate;
	for (*at = max_u64(*at, 2); *at - 2 < program->failed.count; ++*at) {
		const struct fate *fate = &program->failed.items[*at - 2]->fate;

		if (!command_failed || fate->pid != program->command_pid)
			return fate;
	}
	return NULL;
}

void program_free(struct program *program)
{
	for (size_t i = 0; i < program->failed.count; i++)
		process_release(program->failed.items[i]);
	free(program->failed.items);
}
