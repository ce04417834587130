/* The full screen of `top`: what is where, what is selected, and what the keys do. */
#pragma once

#include "base/output.h"
#include "view/top/frame.h"

/* NULL, with the reason, if there can be no full screen. */
struct top_screen *top_screen_open(struct top_frame *frame, bool colour, const char **why_not);
void top_screen_close(struct top_screen *screen);

/* After each sample. */
void top_screen_update(struct top_screen *screen);

/* Acts on the keys that have come, without waiting. False once the user has quit. */
bool top_screen_poll(struct top_screen *screen);

bool top_screen_is_paused(const struct top_screen *screen);
