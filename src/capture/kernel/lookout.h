/* Watches what no event tells of: the ports, and the connections that were there before. */
#pragma once

#include "capture/kernel/capture.h"

struct lookout;

struct lookout *lookout_new(struct capture *capture);

/* Adds facts, dated `time`, on all that there is. */
void lookout_take_stock(struct lookout *lookout, uint64_t time);

/* Adds facts on what has changed since the last look. For about once a second. */
void lookout_sample(struct lookout *lookout, uint64_t time);

/* The same, and tells of every port, which shows how long the recording went on. */
void lookout_finish(struct lookout *lookout, uint64_t time);

void lookout_free(struct lookout *lookout);
