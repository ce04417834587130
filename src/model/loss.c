#include "model/loss.h"

#include "base/units.h"

enum { MAX_SUSPECTED = 1024 };

void loss_announce(struct loss *loss, const struct gap *gap)
{
	loss->extent.start = loss->gaps ? min_u64(loss->extent.start, gap->start) : gap->start;
	loss->extent.end = max_u64(loss->extent.end, gap->end);
	loss->gaps++;
	loss->events += gap->count;
	loss->causes |= 1U << gap->cause;
	if (gap->cause == GAP_END_MISSING)
		return;
	loss->blinded = true;
	loss->blind_until = max_u64(loss->blind_until, gap->end);
	while (loss->suspected.count &&
	       loss->suspected.items[loss->suspected.count - 1].end > gap->start)
		loss->suspected.count--;
}

void loss_suspect(struct loss *loss, struct stretch stretch)
{
	if (!loss_none_since(loss, stretch.start))
		return;
	while (loss->suspected.count) {
		const struct stretch *last = &loss->suspected.items[loss->suspected.count - 1];

		if (last->end < stretch.start && loss->suspected.count < MAX_SUSPECTED)
			break;
		stretch = (struct stretch){ min_u64(last->start, stretch.start),
					    max_u64(last->end, stretch.end) };
		loss->suspected.count--;
	}
	*vector_push(&loss->suspected) = stretch;
}

bool loss_suspected_in(const struct loss *loss, struct stretch stretch)
{
	for (size_t i = 0; i < loss->suspected.count; i++)
		if (loss->suspected.items[i].start <= stretch.end &&
		    loss->suspected.items[i].end >= stretch.start)
			return true;
	return false;
}

static void describe_announced(const struct loss *loss, struct buf *out)
{
	static const char *const causes[] = {
		[GAP_OVERWRITTEN] = "the oldest events were overwritten",
		[GAP_DROPPED] = "the buffer overflowed",
		[GAP_DAMAGED] = "the file is cut off or damaged",
		[GAP_EXCERPT] = "events were left out",
		[GAP_UNREADABLE] = "some events could not be read",
		[GAP_END_MISSING] = "the text is cut short of the count in its header",
	};
	const char *joint = ": ";

	buf_addf(out, "The trace has %s gap%s", show_count(loss->gaps).text, plural(loss->gaps));
	if (loss->events)
		buf_addf(out, " of at least %s event%s", show_count(loss->events).text,
			 plural(loss->events));
	buf_addf(out, " between %s and %s",
		 loss->extent.start ? show_time(loss->extent.start).text : "its start",
		 loss->extent.end < UINT64_MAX ? show_time(loss->extent.end).text : "its end");
	for (size_t cause = 0; cause < ARRAY_SIZE(causes); cause++) {
		if (!(loss->causes >> cause & 1) || !causes[cause])
			continue;
		buf_addf(out, "%s%s", joint, causes[cause]);
		joint = ", and ";
	}
	buf_adds(out, ". ");
}

void loss_describe(const struct loss *loss, struct buf *out)
{
	if (loss->gaps)
		describe_announced(loss, out);
	if (loss->suspected.count)
		buf_addf(out,
			 "Events seem to be missing between %s and %s, though no marker says so: "
			 "keys jump or steps are skipped. A filter does that too, as do two "
			 "devices that hand out the same ids. ",
			 show_time(loss->suspected.items[0].start).text,
			 show_time(loss->suspected.items[loss->suspected.count - 1].end).text);
	buf_adds(out, "Faults in those stretches cannot be seen, and the totals leave out what was "
		      "lost.");
}
