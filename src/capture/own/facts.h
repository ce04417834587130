/*
 * What a recording says about itself. trace.dat has no private options, so each fact is an event
 * of the system "rdmatrace", with an ordinary format. A new one is a line here and in facts.c.
 */
#pragma once

#include "base/buf.h"

#define FACT_SYSTEM "rdmatrace"

enum fact_kind {
	FACT_HOST,	  /* host, boot_id, realtime_offset */
	FACT_ENABLED,	  /* event */
	FACT_UNAVAILABLE, /* what, why */
	FACT_PROCESS,	  /* proc, memlock (-1 if none applies), name, cgroup */
	FACT_REGION,	  /* dev, id, lkey, rkey, length, owner (a module), proc (-1 for that) */
	FACT_COUNTER,	  /* dev, port, name, value, rise */
	FACT_COMMAND,	  /* proc, rank (-1 for none), job, name */
	FACT_ENDING,	  /* proc, status (-1 if it is unknown), signal, alive_until, dead_by */
	FACT_TALLY,	  /* requests */
	FACT_UNRECORDED,  /* since, lost */
	FACT_ADDRESS,	  /* stack, depth, offset, module */
	FACT_KIND_COUNT,
};

/* One for each field, in order. */
union fact_value {
	const char *text;
	int64_t number;
};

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
