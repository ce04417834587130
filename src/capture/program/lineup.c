#include "capture/program/lineup.h"

#include "capture/own/facts.h"

#define PARENTS_GRACE (200 * NS_PER_MS)

/* Of two images in one process, the later has replaced the earlier. */
static void order_images(struct process *a, struct process *b)
{
	bool is_older = a->first.since < b->first.since;
	struct process *old = is_older ? a : b, *new = is_older ? b : a;

	if (!old->replaced_at || new->first.since < old->replaced_at)
		old->replaced_at = new->first.since;
}

static void index_process(struct lineup *lineup, struct process *process)
{
	const struct shared_member *first = &process->first;

	process->namesake =
		map_put(&lineup->by_pid, (uint64_t)first->pid, first->pid_namespace, process);
}

static struct process *add(struct lineup *lineup, const struct shared_member *first,
			   uint32_t member)
{
	struct process *process = xmalloc(sizeof(*process));

	*process = (struct process){ .first = *first,
				     .member = member,
				     .end = { .status = -1, .alive_until = first->since },
				     .watch = { .pid = first->pid,
						.is_visible = first->pid_namespace ==
							      lineup->pid_namespace,
						.alarm_after = lineup->hang_after } };
	index_process(lineup, process);
	for (struct process *other = process->namesake; other; other = other->namesake)
		order_images(other, process);
	return *vector_push(&lineup->all) = process;
}

struct process *lineup_add_member(struct lineup *lineup, uint32_t member)
{
	const struct shared_member *new = &lineup->file->session->blocks[member].member;
	struct process *process = map_get(&lineup->by_pid, (uint64_t) new->pid, new->pid_namespace);

	while (process && process->first.image != new->image)
		process = process->namesake;
	if (!process)
		process = add(lineup, new, member);
	*vector_push(&process->members) = member;
	return process;
}

/* A library that is unloaded says so too, hence all of them. */
static bool said_it_exits(const struct shared_session *session, const struct process *process)
{
	for (size_t i = 0; i < process->members.count; i++)
		if (!session->blocks[process->members.items[i]].member.last_word)
			return false;
	return true;
}

/* For one that the kernel has forgotten. */
static void take_its_word(const struct shared_session *session, struct process *process)
{
	struct demise *end = &process->end;

	end->how = said_it_exits(session, process) ? PROCESS_EXITED : PROCESS_KILLED;
	for (size_t i = 0; i < process->members.count; i++) {
		uint32_t word = session->blocks[process->members.items[i]].member.last_word;

		if (word == LAST_WORD_EXEC)
			end->how = PROCESS_REPLACED;
		else if (word >= LAST_WORD_SIGNAL)
			demise_set_cause(end, word >= LAST_WORD_STATUS, word & 0xff);
	}
}

static void watch_lifeline(struct shared_session *session, struct process *process)
{
	for (size_t i = 0; i < process->members.count; i++) {
		uint32_t member = process->members.items[i];

		if (member_wants_lifeline(session, member))
			process->must_be_asked =
				!lifeline_watch(&process->lifeline, session, member);
	}
}

/* Its peers fail while it is dying, which may be long before it is gone. */
void lineup_check_liveness(const struct lineup *lineup, struct process *process, bool is_last)
{
	struct shared_session *session = lineup->file->session;
	struct demise *end = &process->end;
	bool can_ask = process->watch.is_visible;
	uint64_t before = monotonic_now();
	bool is_held = shared_file_is_held(lineup->file, process->member);

	watch_lifeline(session, process);
	end->alive_until =
		max_u64(end->alive_until, min_u64(lifeline_held_until(&process->lifeline, !is_held),
						  end->dead_by ? end->dead_by : before));
	if (is_held && !end->dead_by && can_ask) {
		if (process_is_being_killed(process->first.pid, end))
			end->dead_by = monotonic_now();
		else
			end->alive_until = before;
	}
	if (is_held)
		return;
	if (!end->signal && (end->dead_by || !can_ask || !process_end_of(process->first.pid, end)))
		take_its_word(session, process);
	if (!end->dead_by)
		end->dead_by = monotonic_now();
	/* Its parent may be just about to tell the signal. */
	process->is_gone = end->how != PROCESS_KILLED || end->signal || is_last ||
			   elapsed(end->dead_by, before) > PARENTS_GRACE;
}

static void process_free(struct process *process)
{
	lifeline_drop(&process->lifeline);
	watch_free(&process->watch);
	free(process->members.items);
	free(process);
}

static void unindex_process(struct lineup *lineup, const struct process *process)
{
	uint64_t pid = (uint64_t)process->first.pid, pids = process->first.pid_namespace;
	struct process *newer = map_get(&lineup->by_pid, pid, pids);

	if (newer != process) {
		while (newer->namesake != process)
			newer = newer->namesake;
		newer->namesake = process->namesake;
	} else if (process->namesake) {
		map_put(&lineup->by_pid, pid, pids, process->namesake);
	} else {
		map_remove(&lineup->by_pid, pid, pids);
	}
}

void lineup_forget_the_gone(struct lineup *lineup)
{
	size_t kept = 0;

	for (size_t i = 0; i < lineup->all.count; i++) {
		struct process *process = lineup->all.items[i];

		if (!process->is_gone) {
			lineup->all.items[kept++] = process;
			continue;
		}
		lifeline_drop(&process->lifeline);
		for (size_t k = 0; k < process->members.count; k++)
			lifeline_give_back(lineup->file->session, process->members.items[k]);
		unindex_process(lineup, process);
		process_free(process);
	}
	lineup->all.count = kept;
}

void lineup_free(struct lineup *lineup)
{
	for (size_t i = 0; i < lineup->all.count; i++)
		process_free(lineup->all.items[i]);
	free(lineup->all.items);
	map_free(&lineup->by_pid, NULL);
}
