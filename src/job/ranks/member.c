#include "job/ranks/member.h"
#include "model/silent/pulse.h"

#include <ctype.h>
#include <signal.h>

/* A program's handler may exit before its recorder has noted the same signal. */
#define NOTED_WITHIN (50 * NS_PER_MS)

/* While a process works, its recorder saves once a second. */
#define SAVED_WITHIN (3 * NS_PER_S)

static bool asks_to_stop(int32_t signal)
{
	return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

/* When it was told to stop, if that is why it ended; else 0. */
static uint64_t stopped_at(const struct member *member)
{
	const struct fate *fate = member->fate;
	const uint64_t times[] = { member->process->fate.told_at, member->origin->program.told_at };
	uint64_t latest = fate->dead_by + (fate->how == PROCESS_KILLED ? 0 : NOTED_WITHIN);
	uint64_t first = asks_to_stop(fate->signal) ? fate->dead_by : UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (times[i] && times[i] <= latest &&
		    elapsed(times[i], fate->dead_by) <= STOPS_WITHIN)
			first = min_u64(first, min_u64(times[i], fate->dead_by));
	return first == UINT64_MAX ? 0 : first;
}

static void follow_unended(struct member *member)
{
	uint64_t told_at = max_u64(member->process->fate.told_at, member->origin->program.told_at);
	uint64_t until = origin_known_until(member->origin);
	const struct pulse *pulse = &pulses_of(member->process)->last;
	bool is_cut = origin_is_cut(member->origin);

	/* A launcher's SIGKILL, which follows its SIGTERM, takes the recorder too. */
	member->down_at = is_cut && elapsed(told_at, until) <= STOPS_WITHIN ? told_at : 0;
	member->outcome = member->down_at ? WAS_STOPPED : is_cut ? CUT_OFF : STILL_RUNNING;
	member->up_until = member->down_at ? member->down_at : until;
	/* In a lull it saves only when the lull has doubled. */
	member->due_by = until + SAVED_WITHIN +
			 (pulse->resumed_at ? 0 : elapsed(pulse->progress_at, pulse->time));
}

void member_init(struct member *member, struct process *process)
{
	const struct program *program = &process->origin->program;
	bool is_ended_command = !process->is_gone && program->command_has_ended &&
				process->fate.pid == program->command_pid;

	*member = (struct member){ .process = process,
				   .origin = process->origin,
				   .place = process_place(process),
				   .fate = is_ended_command ? &program->command_fate
							    : &process->fate };
	if (!process->is_gone && !is_ended_command) {
		follow_unended(member);
	} else if ((member->down_at = stopped_at(member))) {
		member->outcome = WAS_STOPPED;
		member->up_until = member->down_at;
	} else {
		member->outcome = fate_is_bad(member->fate) ? HAS_FAILED : ENDED_WELL;
		member->down_at = member->fate->dead_by;
		member->up_until = member->fate->alive_until;
	}
	if (member->outcome == WAS_STOPPED)
		process->aftermath.stopped_at = member->down_at;
}

const struct traffic *traffic_or_none(const struct qp *qp)
{
	static const struct traffic none;

	return qp && qp->traffic ? qp->traffic : &none;
}

bool member_serves(const struct member *member)
{
	for (size_t i = 0; i < member->ties.count; i++) {
		const struct traffic_counts *counts =
			&traffic_or_none(member->ties.items[i].qp)->counts;

		/* One look at a ring gives both the same time. */
		uint64_t asked_at = counts->received.first_at + member->ties.items[i].qp->has_rings;

		if ((counts->requests && !counts->received.count) ||
		    (counts->sent.count && counts->sent.first_at < asked_at))
			return false;
	}
	return true;
}

static bool overlap(struct stretch a, struct stretch b)
{
	return a.end && a.start <= b.end && b.start <= a.end;
}

bool member_has_fault_in(const struct member *member, struct stretch time)
{
	uint64_t failed_at = member->process->fate.failed_at;

	return overlap(member->process->faulted, time) || overlap(member->origin->faulted, time) ||
	       overlap((struct stretch){ failed_at, failed_at }, time);
}

struct object member_object(const struct member *member)
{
	struct object object = { .has = HAS_PID,
				 .pid = member->fate->pid,
				 .trace = member->origin->trace };

	object_set_rank(&object, member->place);
	return object;
}

void member_describe(struct buf *out, const struct member *member)
{
	process_describe(out, member->process, member->origin->analysis->has_several_recordings);
}

void member_describe_ending(struct buf *out, const struct member *member)
{
	if (member->outcome == STILL_RUNNING) {
		buf_adds(out, "still running");
	} else if (member->outcome == CUT_OFF) {
		buf_adds(out, "unknown: the recording is cut off");
	} else if (!member->fate->dead_by) {
		buf_adds(out, "told to stop, and then the recording is cut off");
	} else {
		fate_describe(out, member->fate);
		/* It follows a list of ranks. */
		if (member->fate->how == PROCESS_KILLED) {
			out->length -= strlen("was ");
			memmove(out->data, out->data + strlen("was "), out->length);
		}
		if (member->outcome == WAS_STOPPED &&
		    (member->fate->told_at || member->origin->program.told_at))
			buf_adds(out, ", when told to stop");
	}
}

void crowd_add(struct crowd *crowd, const struct member *member)
{
	*vector_push(crowd) = member;
	if (member->place->has_rank)
		ranges_add(&crowd->ranks, member->place->rank);
	else
		crowd->without_rank++;
}

void crowd_describe(struct buf *out, const struct crowd *crowd)
{
	if (crowd->count == 1)
		member_describe(out, crowd->items[0]);
	else if (crowd->without_rank || ranges_count(&crowd->ranks) == 1)
		buf_addf(out, "%s processes", show_count(crowd->count).text);
	else
		ranges_describe(out, "rank", &crowd->ranks);
}

void begin_sentence(struct buf *out, size_t start)
{
	out->data[start] = (char)toupper((unsigned char)out->data[start]);
}

void crowd_begin_sentence(struct buf *out, const struct crowd *crowd)
{
	if (out->length)
		buf_addc(out, ' ');

	size_t start = out->length;

	crowd_describe(out, crowd);
	begin_sentence(out, start);
}
