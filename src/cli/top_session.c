#include "cli/top_session.h"

#include "view/top/text.h"

void top_open_screen(struct top *top)
{
	const char *why_not;

	if (top->options->is_batch || !top->out.is_terminal)
		return;
	top->screen = top_screen_open(&top->frame, top->out.colour, &why_not);
	if (!top->screen)
		tell("printing plain frames: %s", why_not);
}

void top_close_screen(struct top *top)
{
	top_screen_close(top->screen);
	top->screen = NULL;
}

bool top_is_paused(const struct top *top)
{
	return top->screen && top_screen_is_paused(top->screen);
}

bool top_is_last_frame_due(const struct top *top)
{
	return top->frames_shown + 1 == top->options->frames;
}

int top_show_frame(struct top *top, uint64_t time, uint64_t interval, struct error *error)
{
	/* First, because finishing ends what is still live. */
	top_frame_sample(&top->frame, time, interval);
	if (!top->frame.is_last)
		job_settle(top->pipeline.job);
	else if (pipeline_finish(&top->pipeline, error))
		return -1;
	top_frame_take_findings(&top->frame);
	top->frames_shown++;
	if (top->screen) {
		top_screen_update(top->screen);
	} else {
		top_write_frame(&top->out, &top->frame);
		output_flush(&top->out);
	}
	return 0;
}
