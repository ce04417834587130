/* The rule slow-io: where the time of a long wait went. */
#pragma once

#include "model/io/io.h"

/* Sets its blame. Only the last word on it is also passed on to the link's findings. */
void slow_io_judge(struct origin *origin, struct io *io, bool is_last);
