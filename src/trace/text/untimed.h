/* Events that were pasted without their timestamps. */
#pragma once

#include "trace/event.h"

struct untimed {
	struct trace *trace;
	uint64_t last_time; /* of any event */
	char family[8];	    /* how the last name with no columns began; empty if there was none */
};

/* Where the event's name starts in the line; or false, if it may be prose. */
bool untimed_find(struct untimed *untimed, struct span line, size_t *name_at);

/* Puts in the log's own time if it has one, or else a nanosecond after the event before. */
void untimed_supply(struct untimed *untimed, struct buf *line, size_t name_at,
		    const char *log_time);

/* Where the line's second event starts, looking from the first one's payload; else its length. */
size_t untimed_second(const struct untimed *untimed, struct span line, size_t payload_at);
