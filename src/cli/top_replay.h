/* `top FILE...`: plays recordings frame by frame. */
#pragma once

#include "cli/top_session.h"

/* Whether the frames divide the recording among them, for which it is read twice. */
bool top_spans_recording(const struct top_options *options);

int top_replay(struct top *top, struct error *error);
