#include "model/core/holder.h"

#include "model/core/analysis.h"

/* Past this many, those that hold nothing and have been quiet are dropped. */
enum { FIRST_SWEEP = 2048 };

static const uint64_t QUIET = 10 * NS_PER_S;

static uint64_t name_of(int32_t pid, const char *family)
{
	return pid < 0 ? (uintptr_t)family : (uint32_t)pid;
}

static void drop(struct holders *holders, struct holder *holder)
{
	struct holder *sum = map_get(&holders->dropped, (uintptr_t)holder->device, 0);

	if (!sum) {
		holder->process = NULL;
		map_put(&holders->dropped, (uintptr_t)holder->device, 0, holder);
		return;
	}
	sum->registrations += holder->registrations;
	sum->exposures += holder->exposures;
	sum->exposure_sum += holder->exposure_sum;
	sum->rnr_waits += holder->rnr_waits;
	sum->rnr_waited += holder->rnr_waited;
	free(holder);
}

static void sweep(struct origin *origin)
{
	struct holders *holders = &origin->holders;
	struct map kept = { 0 }, kept_processes = { 0 };
	struct holder *holder;

	map_for_each(holder, &holders->by_name) {
		if (!holder->live_regions && (elapsed(holder->last_time, origin->now) > QUIET ||
					      kept.count >= FIRST_SWEEP / 2)) {
			drop(holders, holder);
			continue;
		}
		map_put(&kept, name_of(holder->pid, holder->family), (uintptr_t)holder->device,
			holder);
		if (holder->process && map_remove(&holders->processes, (uint32_t)holder->pid, 0))
			map_put(&kept_processes, (uint32_t)holder->pid, 0, holder->process);
	}
	map_free(&holders->by_name, NULL);
	map_free(&holders->processes, free);
	*holders = (struct holders){ kept, kept_processes, holders->dropped,
				     2 * (kept.count + kept_processes.count) };
}

static void make_room(struct origin *origin)
{
	const struct holders *holders = &origin->holders;

	if (holders->by_name.count + holders->processes.count >=
	    max_u64(holders->sweep_at, 2 * FIRST_SWEEP))
		sweep(origin);
}

struct process_facts *process_facts_of(struct origin *origin, int32_t pid)
{
	struct process_facts *facts = map_get(&origin->holders.processes, (uint32_t)pid, 0);

	if (!facts) {
		make_room(origin);
		facts = xcalloc(1, sizeof(*facts));
		map_put(&origin->holders.processes, (uint32_t)pid, 0, facts);
	}
	return facts;
}

struct holder *holder_of(struct origin *origin, const struct life *life)
{
	int32_t pid = life->is_kernels || !(life->object.has & HAS_PID) ? -1 : life->object.pid;
	struct holder *holder = map_get(&origin->holders.by_name, name_of(pid, life->family),
					(uintptr_t)life->object.device);

	if (unlikely(!holder)) {
		make_room(origin);
		holder = xcalloc(1, sizeof(*holder));
		holder->pid = pid;
		holder->family = life->family;
		holder->device = life->object.device;
		holder->process = pid < 0 ? NULL : process_facts_of(origin, pid);
		map_put(&origin->holders.by_name, name_of(pid, life->family),
			(uintptr_t)holder->device, holder);
	}
	holder->last_time = origin->now;
	return holder;
}

void object_set_owner(const struct origin *origin, struct object *object, int32_t pid)
{
	const struct process_facts *facts = map_get(&origin->holders.processes, (uint32_t)pid, 0);

	object->has |= HAS_PID;
	object->pid = pid;
	if (!facts || !facts->name)
		return;
	object->process_name = facts->name;
	object->cgroup = facts->cgroup;
}

void holders_free(struct holders *holders)
{
	map_free(&holders->by_name, free);
	map_free(&holders->dropped, free);
	map_free(&holders->processes, free);
}
