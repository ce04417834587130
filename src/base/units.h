/* Quantities as people read and type them. */
#pragma once

#include "base/util.h"

/* Returned by value, so that `show_bytes(n).text` can be an argument of printf. */
struct shown {
	char text[40];
};

struct shown show_as(const char *format, ...) PRINTF_LIKE(1, 2);
struct shown show_count(uint64_t count); /* 1,234,567 */
struct shown show_bytes(uint64_t bytes); /* 3.0 MiB */
struct shown show_duration(uint64_t ns); /* 1.25 ms */
struct shown show_time(uint64_t ns);	 /* 18.158395, as trace lines have it */
struct shown show_date(uint64_t ns);	 /* 2026-12-31 14:00:37.125 UTC, from real time */
struct shown show_errno(int code);	 /* ENOMEM (-12), from either sign */

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool parse_number(const char *text, uint64_t *value); /* decimal, or hex with 0x */
bool parse_duration(const char *text, uint64_t *ns);  /* 1.5, 20ms; seconds if there is no unit */
bool parse_size(const char *text, uint64_t *bytes);   /* 4096, 64K, 1.5GiB */
