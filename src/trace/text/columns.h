/*
 * The columns in front of an event, in any of their spellings:
 *
 *   task-13 (13) [000] d.h1. 18.158395: name: ...     the kernel; tgid and flags are optional
 *   task-13 0d.h1. 446710us!: name: ...               its latency format
 *   rdma: task-13 [000] 18.158395228: name: ...       trace-cmd, here with an instance
 *   task 13 [000] 18.158395: system:name: ...         perf script
 */
#pragma once

#include "base/bytes.h"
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
	uint32_t fraction_worth;  /* of its last digit, in nanoseconds */
	uint16_t seconds_at;
	uint16_t seconds_bits;		  /* a bit for each byte there from the blank on */
	char seconds_text[SECONDS_WIDTH]; /* what stands there; it ends with the point */
	uint64_t seconds;		  /* in nanoseconds */
};

bool columns_parse(struct column_cache *cache, struct span line, struct columns *columns);

/* Reads the timestamp where the cache says, and notes its seconds there. */
bool columns_read_new_seconds(struct column_cache *cache, const char *line, uint64_t *time);

/* One to nine digits, with eight bytes or more before their end. */
static inline bool columns_read_fraction(const char *end, unsigned digits, uint64_t *fraction)
{
	const uint64_t zeros = '0' * UINT64_C(0x0101010101010101);
	uint64_t word = bytes_word(end - 8);

	if (digits <= 8)
		return bytes_decimal(((word ^ zeros) & UINT64_MAX << (64 - 8 * digits)) ^ zeros,
				     fraction);
	if (!is_digit(end[-9]) || !bytes_decimal(word, fraction))
		return false;
	*fraction += (uint64_t)(end[-9] - '0') * (NS_PER_S / 10);
	return true;
}

/* The seconds seldom change, so the bytes before the point are only compared. */
static ALWAYS_INLINE bool columns_time_as_before(struct column_cache *cache, const char *line,
						 uint64_t *time)
{
	uint64_t fraction, fresh;

	if (likely(cache->fraction_digits &&
		   !(cache->seconds_bits &
		     ~bytes_alike(line + cache->seconds_at, cache->seconds_text)) &&
		   columns_read_fraction(line + cache->colon_at, cache->fraction_digits,
					 &fraction))) {
		*time = cache->seconds + fraction * cache->fraction_worth;
		return true;
	}
	if (!columns_read_new_seconds(cache, line, &fresh))
		return false;
	*time = fresh;
	return true;
}

/* Only where the cache says, and only up to the timestamp's colon. */
static ALWAYS_INLINE bool columns_parse_as_before(struct column_cache *cache, struct span line,
						  struct columns *columns)
{
	if (!cache->cpu_at || line.length <= cache->colon_at + 1U)
		return false;

	const char *cpu = line.text + cache->cpu_at;

	if (cpu[0] != '[' || cpu[4] != ']' || !is_digit(cpu[1]) || !is_digit(cpu[2]) ||
	    !is_digit(cpu[3]) || line.text[cache->colon_at] != ':' ||
	    !columns_time_as_before(cache, line.text, &columns->time))
		return false;
	columns->cpu = (cpu[1] - '0') * 100 + (cpu[2] - '0') * 10 + cpu[3] - '0';
	columns->time_is_count = false;
	columns->task_end = cache->cpu_at;
	columns->parts = (struct line_parts){ .flags_at = cache->flags_at,
					      .flags_length = cache->flags_length };
	return true;
}

/* Reads "name:" or "system:name:" after that colon. */
bool columns_read_name(struct span line, size_t colon, struct columns *columns);

/* Only with that colon as the one that ends the timestamp. */
bool columns_parse_at(struct span line, size_t colon, struct columns *columns);

/* Whether the text is, or ends with, the columns that come before a timestamp. */
bool columns_parse_front(struct span text, struct columns *columns);

struct task_place {
	int32_t pid;	     /* -1 if there is none */
	uint16_t at, length; /* of its name */
};

/* `front` is the line up to its `task_end`. */
struct task_place columns_find_task(struct span front);

/* Fills in where the task's name is, and returns its pid or -1. */
int32_t columns_task(struct span line, struct columns *columns);
