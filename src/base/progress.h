/* A progress bar on standard error, for work that turns out to be long. There is only one. */
#pragma once

#include "base/util.h"

struct progress {
	uint64_t done, total; /* bytes; the total is 0 if unknown */
};

/* `measure` is called from another thread. Does nothing unless a person is watching. */
void progress_start(struct progress (*measure)(const void *context), const void *context);

/* Wipes the bar for good. Whatever writes to the terminal calls this first. */
void progress_stop(void);
