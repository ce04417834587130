#include "model/core/process.h"

#include <signal.h>

#include "model/core/origin.h"

/* The kernel tells of no process's end, so past this many those that nothing holds are dropped. */
enum { FIRST_SWEEP = 4096 };

struct process *process_hold(struct process *process)
{
	process->references++;
	return process;
}

void process_release(struct process *process)
{
	if (!process || --process->references)
		return;
	for_each_model(id) {
		if (process->state[id] && models[id]->release_process)
			models[id]->release_process(process->state[id]);
		free(process->state[id]);
	}
	evidence_free(&process->fate.evidence);
	free(process);
}

struct process *process_find(const struct origin *origin, int32_t pid)
{
	return map_get(&origin->processes.by_pid, (uint32_t)pid, 0);
}

static void sweep(struct processes *processes)
{
	struct map kept = { 0 };
	struct process *process;

	map_for_each(process, &processes->by_pid) {
		if (process->references > 1 || (process->is_followed && !process->is_gone)) {
			map_put(&kept, (uint32_t)process->fate.pid, 0, process);
		} else {
			processes->live -= !process->is_gone;
			process_release(process);
		}
	}
	map_free(&processes->by_pid, NULL);
	*processes = (struct processes){ kept, 2 * kept.count, processes->live };
}

struct process *process_obtain(struct origin *origin, int32_t pid)
{
	struct processes *processes = &origin->processes;
	struct process *process = process_find(origin, pid);

	if (process && !process->is_gone)
		return process;
	if (processes->by_pid.count >= max_u64(processes->sweep_at, FIRST_SWEEP))
		sweep(processes);
	process = process_hold(xcalloc(1, sizeof(*process)));
	process->origin = origin;
	list_init(&process->holders);
	process->fate = (struct fate){ .pid = pid, .status = -1 };
	process_release(map_put(&processes->by_pid, (uint32_t)pid, 0, process));
	origin_check_limit(origin, LIMIT_PROCESSES, ++processes->live);
	return process;
}

void *process_state(struct process *process, enum model_id id)
{
	if (!process->state[id])
		process->state[id] = xcalloc(1, models[id]->process_size);
	return process->state[id];
}

struct process_facts *process_facts_of(struct origin *origin, int32_t pid)
{
	return &process_obtain(origin, pid)->facts;
}

void process_end(struct origin *origin, struct process *process, const struct event *event,
		 enum process_end how)
{
	struct fate *fate = &process_hold(process)->fate;

	fate->how = how;
	if (!fate->dead_by)
		fate->dead_by = origin->now;
	evidence_add(&fate->evidence, event, "the process is gone");
	process->facts.has_ended = how != PROCESS_REPLACED;
	origin->processes.live -= !process->is_gone;
	process->is_gone = true;
	for_each_model(id)
		if (models[id]->process_ended)
			models[id]->process_ended(origin, process, event);
	if (how == PROCESS_REPLACED) {
		struct process *successor = process_obtain(origin, fate->pid);

		successor->facts = process->facts;
		successor->is_followed = successor->is_counted = true;
		holders_follow_exec(origin, process);
	}
	process_release(process);
}

static const struct rank_place *place_or_usual(const struct origin *origin,
					       const struct process *process)
{
	return process && process->place.has_rank ? &process->place : &origin->program.place;
}

const struct rank_place *process_place(const struct process *process)
{
	return place_or_usual(process->origin, process);
}

const struct rank_place *pid_place(const struct origin *origin, int32_t pid)
{
	return place_or_usual(origin, process_find(origin, pid));
}

struct shown pid_name(const struct origin *origin, int32_t pid)
{
	const struct rank_place *place = pid_place(origin, pid);

	return place->has_rank ? show_as("rank %u (process %d)", place->rank, pid)
			       : show_as("process %d", pid);
}

struct shown pid_title(const struct origin *origin, int32_t pid)
{
	struct shown name = pid_name(origin, pid);

	name.text[0] = name.text[0] == 'r' ? 'R' : 'P';
	return name;
}

void process_describe(struct buf *out, const struct process *process, bool with_host)
{
	const struct rank_place *place = process_place(process);

	if (place->has_rank)
		buf_addf(out, "rank %u (", place->rank);
	buf_addf(out, "process %d", process->fate.pid);
	if (with_host && process->origin->host.name)
		buf_addf(out, " on %s", process->origin->host.name);
	if (place->has_rank)
		buf_addc(out, ')');
}

uint64_t process_identity(const struct process *process)
{
	const uint64_t parts[] = { process->origin->trace->index, (uint32_t)process->fate.pid,
				   process->fate.dead_by };

	return hash_bytes(parts, sizeof(parts));
}

void object_set_owner(const struct origin *origin, struct object *object, int32_t pid)
{
	const struct process *process = process_find(origin, pid);

	object->has |= HAS_PID;
	object->pid = pid;
	object_set_rank(object, place_or_usual(origin, process));
	if (!process || !process->facts.name)
		return;
	object->process_name = process->facts.name;
	object->cgroup = process->facts.cgroup;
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

bool fate_is_own_failure(const struct fate *fate)
{
	return fate->how == PROCESS_KILLED ? fate->signal == SIGSEGV || fate->signal == SIGBUS ||
						     fate->signal == SIGABRT
					   : fate->status > 0;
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

void processes_free(struct processes *processes)
{
	struct process *process;

	map_for_each(process, &processes->by_pid)
		process_release(process);
	map_free(&processes->by_pid, NULL);
}
