#include "model/core/program.h"

#include "model/core/origin.h"

enum { MAX_MEMBERS = 1 << 14 };

static struct process *follow(struct origin *origin, int32_t pid)
{
	struct process *process = process_obtain(origin, pid);

	process->is_followed = true;
	return process;
}

void program_started(struct origin *origin, const char *command, int32_t pid,
		     struct rank_place place)
{
	struct program *program = &origin->program;

	/* Printed recordings may be joined, and the first one's failure must stay. */
	if (program->command_has_ended && fate_is_bad(&program->command_fate))
		return;
	program->command = command;
	program->command_pid = pid;
	program->place = place;
	program->command_has_ended = false;
	if (place.has_rank)
		follow(origin, pid);
}

void program_placed(struct origin *origin, int32_t pid, struct rank_place place)
{
	struct program *program = &origin->program;

	if (program->command && pid == program->command_pid) {
		program->place = place;
	} else if (program->place.has_rank &&
		   (program->place.rank != place.rank || program->place.job != place.job)) {
		program->place = (struct rank_place){ 0 };
		program->places.count = 0;
	}
	follow(origin, pid)->place = place;
	if (pid == program->command_pid)
		follow(origin, pid)->place.has_rank =
			false; /* it may yet turn out to be a launcher */
	if (program->places.count < MAX_MEMBERS)
		*vector_push(&program->places) = place;
}

void program_told(struct origin *origin, int32_t pid, uint64_t time)
{
	uint64_t *told_at = pid < 0 ? &origin->program.told_at : &follow(origin, pid)->fate.told_at;

	/* One that it has long outlived was not what ended it. */
	if (!*told_at || elapsed(*told_at, time) > STOPS_WITHIN)
		*told_at = time;
}

void program_enlist(struct origin *origin, struct process *process)
{
	if (!process->is_member && origin->program.members.count < MAX_MEMBERS)
		*vector_push(&origin->program.members) = process_hold(process);
	process->is_member = true;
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
	const struct process *known = process_find(origin, told->pid);

	/* The command's end is told a second time, once it has been waited for. */
	if (known && known->is_gone && told->pid == program->command_pid &&
	    program->command_has_ended)
		return;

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
	for (size_t i = 0; i < program->members.count; i++)
		process_release(program->members.items[i]);
	free(program->members.items);
	free(program->places.items);
	free(program->failed.items);
}
