#include "view/lives/story.h"

#include "base/units.h"
#include "trace/render/render.h"
#include "view/rows.h"
#include "view/text.h"

static void tell_steps(struct output *out, const struct evidence *evidence, uint64_t *previous)
{
	struct buf payload = { 0 };
	struct exhibit step;
	unsigned told = 0;

	for (size_t at = 0; evidence_next(evidence, &at, &step); told++) {
		struct span task = event_task_name(&step.event);

		if (evidence->omitted && told == EVIDENCE_MAX / 2) {
			text_put(out, STYLE_DIM, "  (%s more events)",
				 show_count(evidence->omitted).text);
			text_newline(out);
		}
		text_put(out, STYLE_PLAIN, "  %s  ", show_time(step.event.time).text);
		text_put(out, STYLE_BOLD, "%s", step.meaning);
		text_put(out, STYLE_PLAIN, " (%.*s", (int)task.length, task.text);
		if (step.event.pid >= 0)
			text_put(out, STYLE_PLAIN, "-%d", step.event.pid);
		if (*previous)
			text_put(out, STYLE_PLAIN, ", %s later",
				 show_duration(elapsed(*previous, step.event.time)).text);
		text_put(out, STYLE_PLAIN, ")");
		text_newline(out);
		payload.length = 0;
		render_payload(&payload, &step.event);
		text_put(out, STYLE_DIM, "      %s: %s", step.event.type->name,
			 buf_string(&payload));
		text_newline(out);
		*previous = step.event.time;
	}
	buf_free(&payload);
}

void story_tell(struct output *out, const struct life *life)
{
	static const char *const ends[] = {
		[LIFE_OPEN] = "It is still live when the trace ends",
		[LIFE_ENDED] = "It has ended",
		[LIFE_END_LOST] = "Its end is missing from the trace",
		[LIFE_END_UNTRACED] = "No event marks the end of such a life",
	};
	struct story story = { .ending = life->outcome };
	struct buf name = { 0 };
	uint64_t previous = 0;

	object_describe(&name, &life->object);
	text_put(out, STYLE_BOLD, "%s (%s): %s", life->kind->title, life->family,
		 buf_string(&name));
	text_newline(out);
	buf_free(&name);
	if (life->kind->tell)
		life->kind->tell(life, &story);
	text_rows(out, &story.rows);
	rows_free(&story.rows);
	text_stacks(out, &life->object);
	if (!life->start_seen)
		text_prose(out, 2, "", "Its start is not in the trace.");
	if (story.prelude)
		tell_steps(out, story.prelude, &previous);
	tell_steps(out, &life->evidence, &previous);
	text_put(out, STYLE_PLAIN, "  %s (%s).", ends[life->end], story.ending);
	text_newline(out);
}

void story_locate(struct output *out, const struct life *life, uint64_t address)
{
	struct buf text = { 0 };

	if (!life->kind->locate)
		return;
	life->kind->locate(life, address, &text);
	text_prose(out, 2, "Address ", buf_string(&text));
	buf_free(&text);
}
