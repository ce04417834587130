/* What `top` has in common live and in a replay: its options, and how a frame is shown. */
#pragma once

#include "cli/live.h"
#include "cli/pipeline.h"
#include "view/top/screen.h"

/* The longest that a key goes unanswered. */
#define TOP_KEY_WAIT (25 * NS_PER_MS)

struct top_options {
	bool is_batch;
	uint64_t frames; /* 0 for no limit */
	uint64_t delay;	 /* this and the speed are 0 if not given */
	double speed;
	enum top_column sort;
	bool is_reversed;
	enum level fail_level;
	struct live_options live;
	struct settings settings;
	struct operands files;
};

struct top {
	const struct top_options *options;
	struct pipeline pipeline;
	struct top_frame frame;
	struct top_screen *screen; /* NULL in batch mode */
	struct output out;
	uint64_t delay;
	uint64_t frames_shown;
};

/* Without a terminal, or in batch mode, there is none. */
void top_open_screen(struct top *top);
void top_close_screen(struct top *top);

bool top_is_paused(const struct top *top);
bool top_is_last_frame_due(const struct top *top);

/* If `frame.is_last` is set, this finishes the job, which alone can fail. */
int top_show_frame(struct top *top, uint64_t time, uint64_t interval, struct error *error);
