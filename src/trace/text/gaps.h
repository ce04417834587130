/* Works out where a text trace has gaps, from its remarks and the times of its events. */
#pragma once

#include "trace/text/remarks.h"

struct text_cpu {
	uint64_t last_time;
	bool seen;
};

struct text_gaps {
	struct trace *trace;
	struct text_cpu cpus[TRACE_MAX_CPUS];
	uint64_t previous_time; /* of the last event, where trace->last_time is the latest */
	bool unusual;		/* the next event needs a closer look */
	bool interrupted;	/* something else stands between the last event and the next */

	struct remark header; /* the last entry count, if the trace is not unaccounted */
	uint64_t events_before_header;

	VECTOR(struct gap) open; /* markers that wait for the next event, which ends them */
	VECTOR(struct gap) ready;
	size_t taken;
};

void text_gaps_remark(struct text_gaps *gaps, const struct remark *remark);
void text_gaps_look_closer(struct text_gaps *gaps, uint64_t time, int32_t cpu);

static inline bool text_gaps_count_is_met(const struct text_gaps *gaps)
{
	return gaps->trace->events - gaps->events_before_header == gaps->header.count;
}

/* Counts an event. Gaps that come before it may become ready. */
static inline void text_gaps_event(struct text_gaps *gaps, uint64_t time, int32_t cpu)
{
	if (unlikely(gaps->unusual || time < gaps->previous_time || cpu < 0 ||
		     !gaps->cpus[cpu].seen || text_gaps_count_is_met(gaps)))
		text_gaps_look_closer(gaps, time, cpu);
	if (likely(cpu >= 0))
		gaps->cpus[cpu].last_time = time;
	gaps->previous_time = time;
	gaps->trace->last_time = max_u64(gaps->trace->last_time, time);
	gaps->trace->events++;
}

void text_gaps_end(struct text_gaps *gaps);

/* An event that is passed over, because the text has held it before. */
void text_gaps_repeat(struct text_gaps *gaps);

static inline bool text_gaps_pending(const struct text_gaps *gaps)
{
	return gaps->ready.count;
}

struct gap text_gaps_take(struct text_gaps *gaps);
void text_gaps_free(struct text_gaps *gaps);
