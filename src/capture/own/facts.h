/*
 * What a recording says about itself. trace.dat has no private options, so each fact is an event
 * of the system "rdmatrace", with an ordinary format. schema/recording.h has their fields.
 */
#pragma once

#include <time.h>

#include "capture/own/own_event.h"

#define FACT_SYSTEM "rdmatrace"

#define FACT_ENUMERATOR(event, kind) kind,
enum fact_kind { RECORDER_EVENTS(FACT_ENUMERATOR) FACT_KIND_COUNT };

struct demise;

struct fact_values {
	union fact_value of[5];
};

struct fact_values fact_of_command(int32_t pid, const char *path);
struct fact_values fact_of_ending(int32_t pid, const struct demise *end);

void fact_format(enum fact_kind kind, struct buf *out);

/* Each fills an empty buffer with a record. */
void fact_pack(enum fact_kind kind, const union fact_value *values, struct buf *record);
void fact_pack_host(struct buf *record);

/* In nanoseconds, on the trace clock "mono". */
uint64_t monotonic_now(void);
/* Likewise, on any other. */
uint64_t read_clock(clockid_t clock);
