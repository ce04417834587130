/*
 * The columns in front of an event, in any of their spellings:
 *
 *   task-13 (13) [000] d.h1. 18.158395: name: ...     the kernel; tgid and flags are optional
 *   task-13 0d.h1. 446710us!: name: ...               its latency format
 *   rdma: task-13 [000] 18.158395228: name: ...       trace-cmd, here with an instance
 *   task 13 [000] 18.158395: system:name: ...         perf script
 */
#pragma once

#include "trace/event.h"

struct columns {
	uint64_t time;
	bool time_is_count; /* of a clock such as x86-tsc */
	int32_t cpu;
	struct span system; /* empty unless perf printed it */
	struct span name;   /* empty for a line such as the function tracer's */
	struct line_parts parts;
	uint16_t task_end; /* the task column is only taken apart on demand */
};

enum { SECONDS_WIDTH = 16 }; /* more than a blank, the seconds and the point */

/* Where the last line had its columns. Most lines have them in the same place. */
struct column_cache {
	uint16_t cpu_at; /* of "[000]"; 0 if there is no guess */
	uint16_t colon_at;
	uint16_t flags_at, flags_length;

	uint16_t fraction_digits; /* 0 if the rest is not known */
	uint16_t seconds_at;
	char seconds_text[SECONDS_WIDTH]; /* what stands there; it ends with the point */
	uint64_t seconds;		  /* in nanoseconds */
};

bool columns_parse(struct column_cache *cache, struct span line, struct columns *columns);

/* Only where the cache says, and only up to the timestamp's colon. */
bool columns_parse_as_before(struct column_cache *cache, struct span line, struct columns *columns);

/* Reads "name:" or "system:name:" after that colon. */
bool columns_read_name(struct span line, size_t colon, struct columns *columns);

/* Only with that colon as the one that ends the timestamp. */
bool columns_parse_at(struct span line, size_t colon, struct columns *columns);

/* Whether the text is, or ends with, the columns that come before a timestamp. */
bool columns_parse_front(struct span text, struct columns *columns);

/* Fills in where the task's name is, and returns its pid or -1. */
int32_t columns_task(struct span line, struct columns *columns);
