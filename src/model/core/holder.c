#include "model/core/holder.h"

#include "model/core/origin.h"

/* Past this many, those that hold nothing and have been quiet are dropped. */
enum { FIRST_SWEEP = 2048 };

static const uint64_t QUIET = 10 * NS_PER_S;

static uint64_t name_of(int32_t pid, const char *family)
{
	return pid < 0 ? (uintptr_t)family : (uint32_t)pid;
}

void holder_add(struct holder *sum, const struct holder *holder)
{
	sum->live += holder->live;
	sum->live_bytes += holder->live_bytes;
	sum->registrations += holder->registrations;
	for_each_model(id) {
		sum->tallies[id].count += holder->tallies[id].count;
		sum->tallies[id].sum += holder->tallies[id].sum;
	}
}

static void leave_process(struct holder *holder)
{
	if (holder->process)
		list_remove(&holder->in_process);
	process_release(holder->process);
	holder->process = NULL;
}

static void drop(struct holders *holders, struct holder *holder)
{
	struct holder *sum = map_get(&holders->dropped, (uintptr_t)holder->device, 0);

	leave_process(holder);
	if (!sum) {
		map_put(&holders->dropped, (uintptr_t)holder->device, 0, holder);
		return;
	}
	holder_add(sum, holder);
	free(holder);
}

static void sweep(struct origin *origin)
{
	struct holders *holders = &origin->holders;
	struct map kept = { 0 };
	struct holder *holder;

	map_for_each(holder, &holders->by_name) {
		if (!holder->live && (elapsed(holder->last_time, origin->now) > QUIET ||
				      kept.count >= FIRST_SWEEP / 2))
			drop(holders, holder);
		else
			map_put(&kept, name_of(holder->pid, holder->family),
				(uintptr_t)holder->device, holder);
	}
	map_free(&holders->by_name, NULL);
	*holders = (struct holders){ kept, holders->dropped, 2 * kept.count, holders->checked_at };
}

/* A holder goes by its pid, and so passes to the next process that has it. */
static void follow_pid(struct origin *origin, struct holder *holder)
{
	struct process *latest = process_find(origin, holder->pid);

	latest = process_hold(latest ? latest : process_obtain(origin, holder->pid));
	leave_process(holder);
	holder->process = latest;
	list_append(&latest->holders, &holder->in_process);
}

struct holder *holder_of(struct origin *origin, const struct life *life)
{
	struct holders *holders = &origin->holders;
	int32_t pid = life->is_kernels || !(life->object.has & HAS_PID) ? -1 : life->object.pid;
	struct holder *holder = map_get(&holders->by_name, name_of(pid, life->family),
					(uintptr_t)life->object.device);

	if (unlikely(!holder)) {
		if (holders->by_name.count >= max_u64(holders->sweep_at, FIRST_SWEEP))
			sweep(origin);
		holder = xcalloc(1, sizeof(*holder));
		holder->pid = pid;
		holder->family = life->family;
		holder->device = life->object.device;
		map_put(&holders->by_name, name_of(pid, life->family), (uintptr_t)holder->device,
			holder);
	}
	if (pid >= 0 && (!holder->process || holder->process->is_gone))
		follow_pid(origin, holder);
	holder->last_time = origin->now;
	return holder;
}

void holders_follow_exec(struct origin *origin, struct process *replaced)
{
	list_for_each(link, &replaced->holders)
		follow_pid(origin, container_of(link, struct holder, in_process));
}

void holders_check_processes(struct origin *origin, bool (*runs)(const struct holder *holder))
{
	struct holders *holders = &origin->holders;
	VECTOR(const struct holder *) doubtful = { 0 };
	const struct holder *holder;

	map_for_each(holder, &holders->by_name)
		if (holder->process &&
		    (!holder->process->facts.has_ended || holder->last_time >= holders->checked_at))
			*vector_push(&doubtful) = holder;
	/* A process has a holder for each device, and runs if it does for any. */
	for (size_t i = 0; i < doubtful.count; i++)
		doubtful.items[i]->process->facts.has_ended = true;
	for (size_t i = 0; i < doubtful.count; i++)
		if (runs(doubtful.items[i]))
			doubtful.items[i]->process->facts.has_ended = false;
	holders->checked_at = origin->now;
	free(doubtful.items);
}

static void free_holder(void *holder)
{
	leave_process(holder);
	free(holder);
}

void holders_free(struct holders *holders)
{
	map_free(&holders->by_name, free_holder);
	map_free(&holders->dropped, free);
}
