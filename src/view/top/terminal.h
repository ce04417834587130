/* The terminal under `top`: keys in, and the styled text of text.h out. Only this knows ncurses. */
#pragma once

#include "base/buf.h"

/* Other keys are their ASCII code. */
enum top_key {
	TOP_KEY_NONE = -1,
	TOP_KEY_ESCAPE = 27,
	TOP_KEY_UP = 256,
	TOP_KEY_DOWN,
	TOP_KEY_LEFT,
	TOP_KEY_RIGHT,
	TOP_KEY_PAGE_UP,
	TOP_KEY_PAGE_DOWN,
	TOP_KEY_HOME,
	TOP_KEY_END,
	TOP_KEY_OTHER, /* or a resize */
	TOP_KEY_HANGUP,
};

struct top_area {
	int top;
	int height;
	int skipped; /* rows of the text that are scrolled out */
	bool wraps;  /* or else long lines are cut */
	bool is_inverse;
};

/* NULL, with the reason, if there can be no full screen. */
struct top_terminal *top_terminal_open(bool colour, const char **why_not);
void top_terminal_close(struct top_terminal *terminal);

/* Does not wait. */
int top_terminal_key(struct top_terminal *terminal);

/* Begins a picture, and gives its size. */
void top_terminal_clear(struct top_terminal *terminal, int *height, int *width);

/* Returns how many rows the whole text takes. */
int top_terminal_put(struct top_terminal *terminal, struct top_area area, struct span text);
void top_terminal_show(struct top_terminal *terminal);
