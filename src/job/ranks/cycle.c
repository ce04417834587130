#include "job/ranks/cycle.h"

enum { STEPS_NAMED = 5 };

const struct member *member_source(const struct member *member)
{
	const struct member *found[2] = { NULL, NULL };
	bool has_rivals[2] = { false, false };

	for (size_t i = 0; i < member->ties.count; i++) {
		const struct tie *tie = &member->ties.items[i];
		bool has_sent = traffic_or_none(tie->qp)->counts.received.count;

		has_rivals[has_sent] |=
			!tie->peer || (found[has_sent] && found[has_sent] != tie->peer);
		found[has_sent] = tie->peer;
	}

	bool has_sender = found[true] || has_rivals[true];

	return has_rivals[has_sender] ? NULL : found[has_sender];
}

const struct member *cycle_find(const struct stall *stall)
{
	const struct member *member = stall->root == ROOT_NONE ? stall->longest : NULL;

	/* After so many steps the walk is in the circle. */
	for (size_t i = 0; member && i < stall->team->members.count; i++)
		member = member_wait(member, stall->occasion) ? member_source(member) : NULL;

	const struct member *first = member;

	for (const struct member *at = member; at && (at = member_source(at)) != member;)
		first = at && at->index < first->index ? at : first;
	return first;
}

static void name(struct buf *out, const struct member *member)
{
	if (member->place->has_rank)
		buf_addf(out, "rank %u", member->place->rank);
	else
		member_describe(out, member);
}

void cycle_describe(struct buf *out, const struct stall *stall)
{
	const struct member *first = cycle_find(stall), *at = first;
	uint64_t steps = 0;

	if (!first) {
		buf_adds(out,
			 ": each has taken every message that was sent to it, and none sends.");
		return;
	}
	buf_adds(out, " in a cycle: ");
	name(out, first);
	do {
		at = member_source(at);
		if (steps < STEPS_NAMED) {
			buf_adds(out, steps ? ", which waits for " : " waits for ");
			name(out, at);
		}
		steps++;
	} while (at != first);
	if (steps > STEPS_NAMED)
		buf_addf(out, ", and so on round all %s", show_count(steps).text);
	buf_addc(out, '.');
}
