#include "model/core/loss.h"

#include "base/units.h"
#include "model/core/origin.h"

enum { MAX_SUSPECTED = 1024 };

static void count_gap(struct loss *loss, const struct gap *gap)
{
	loss->extent.start = loss->gaps ? min_u64(loss->extent.start, gap->start) : gap->start;
	loss->extent.end = max_u64(loss->extent.end, gap->end);
	loss->gaps++;
	loss->events += gap->count;
}

static bool has_cause(const struct loss *loss, enum gap_cause cause)
{
	return loss->causes >> cause & 1;
}

void loss_announce(struct loss *loss, const struct gap *gap)
{
	loss->causes |= 1U << gap->cause;
	if (gap->cause == GAP_SNAPSHOT || gap->cause == GAP_UNFINISHED)
		loss->saved_until = gap->start;
	if (gap->cause != GAP_SNAPSHOT && gap->cause != GAP_MODULE)
		count_gap(loss, gap);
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
		[GAP_UNFINISHED] = "the recorder did not finish",
		[GAP_NO_BUFFER] = "some threads had no shared memory to write to",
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
		if (!has_cause(loss, (enum gap_cause)cause) || !causes[cause])
			continue;
		buf_addf(out, "%s%s", joint, causes[cause]);
		joint = ", and ";
	}
	buf_adds(out, ". ");
}

static void loss_describe(const struct loss *loss, struct buf *out)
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

static void describe_saved(const struct loss *loss, bool is_whole, struct buf *out)
{
	if (!loss->saved_until)
		buf_adds(out, "Nothing had been saved yet but its start.");
	else
		buf_addf(out, "It %s up to %s, and cannot show what came after.",
			 is_whole ? "is whole" : "goes", show_time(loss->saved_until).text);
}

/* One sentence for each thing that went wrong. A larger buffer helps only against a full one. */
static void advise(const struct origin *origin, struct buf *out)
{
	static const char *const cures[] = {
		[GAP_DAMAGED] = "Copy the file again from where it was recorded, or record again.",
		[GAP_EXCERPT] =
			"Give the whole trace, of all CPUs and tasks and with no line left out.",
		[GAP_UNREADABLE] = "Give the trace.dat, or text with whole lines.",
		[GAP_END_MISSING] = "Give the text to its end.",
		[GAP_UNFINISHED] = "Stop a recorder with SIGTERM, which lets it finish its file.",
		[GAP_NO_BUFFER] = "Raise 'ulimit -f' and 'ulimit -v', which bound that memory too.",
	};
	const struct loss *loss = &origin->loss;

	if (has_cause(loss, GAP_OVERWRITTEN) || has_cause(loss, GAP_DROPPED))
		buf_addf(out, "%s ", rule_texts[RULE_EVENTS_LOST].advice);
	else if (loss->suspected.count)
		buf_adds(out, "Record again with no filter, and give the trace.dat, which marks "
			      "its gaps. ");
	for (size_t cause = 0; cause < ARRAY_SIZE(cures); cause++)
		if (has_cause(loss, (enum gap_cause)cause) && cures[cause])
			buf_addf(out, "%s ", cures[cause]);
	if (out->length)
		out->length--;
	else
		buf_adds(out, cures[GAP_DAMAGED]);
}

static void note_loss(const struct origin *origin, struct findings *findings)
{
	const struct trace *trace = origin->trace;
	const struct loss *loss = &origin->loss;
	bool is_unfinished = has_cause(loss, GAP_UNFINISHED);
	bool lacks_only_end = is_unfinished && loss->gaps == 1 && !loss->suspected.count;
	struct buf message = { 0 }, advice = { 0 };

	if (trace->damage.count)
		buf_addf(&message, "%s: %s. ", trace->name, trace->damage.items[0]);
	if (is_unfinished)
		buf_adds(&message, "The recorder was killed or could write no more, unless this is "
				   "a copy made while it ran. ");
	if (lacks_only_end)
		describe_saved(loss, true, &message);
	else
		loss_describe(loss, &message);
	advise(origin, &advice);
	findings_add_note(findings, origin, RULE_EVENTS_LOST, &message, buf_string(&advice));
	buf_free(&advice);
}

void loss_add_notes(const struct origin *origin, struct findings *findings)
{
	bool has_loss = loss_any(&origin->loss) || origin->trace->damage.count;
	struct buf message = { 0 };

	if (has_loss)
		note_loss(origin, findings);
	if (!has_cause(&origin->loss, GAP_SNAPSHOT))
		return;
	buf_addf(&message, "%s is a snapshot of a recording in progress. ", origin->trace->name);
	describe_saved(&origin->loss, !has_loss, &message);
	findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
			  "For the rest, report on the recorder's file when it has ended.");
}
