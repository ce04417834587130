#include "trace/text/gaps.h"

#include <inttypes.h>

static void announce(struct text_gaps *gaps, enum gap_cause cause, int32_t cpu, uint64_t start,
		     uint64_t end)
{
	*vector_push(&gaps->ready) = (struct gap){ gaps->trace, cause, cpu, start, end, 0 };
}

static bool was_overwritten(const struct text_gaps *gaps)
{
	return gaps->header.written > gaps->header.count;
}

/* When the CPU was last heard from. For any CPU, the earliest of those times. */
static uint64_t silent_since(const struct text_gaps *gaps, int32_t cpu)
{
	uint64_t time = gaps->previous_time;

	if (cpu >= 0)
		return gaps->cpus[cpu].last_time;
	for (unsigned i = 0; i < gaps->trace->cpu_count; i++)
		if (gaps->cpus[i].seen)
			time = min_u64(time, gaps->cpus[i].last_time);
	return time;
}

static void open_gap(struct text_gaps *gaps, const struct remark *remark)
{
	int32_t cpu = remark->cpu < TRACE_MAX_CPUS ? remark->cpu : -1;
	bool late_start = remark->kind == REMARK_CPU_STARTED;

	/* With such a header each CPU's first event gives this gap, marker or none. */
	if (late_start && was_overwritten(gaps))
		return;

	uint64_t start = late_start ? 0 : silent_since(gaps, cpu);

	if (gaps->open.count == TRACE_MAX_CPUS) {
		struct gap *last = &gaps->open.items[gaps->open.count - 1];

		last->cpu = -1;
		last->start = min_u64(last->start, start);
		last->count += remark->count;
		return;
	}
	*vector_push(&gaps->open) =
		(struct gap){ gaps->trace,  start ? GAP_DROPPED : GAP_OVERWRITTEN, cpu, start, 0,
			      remark->count };
}

void text_gaps_remark(struct text_gaps *gaps, const struct remark *remark)
{
	switch (remark->kind) {
	case REMARK_FILLER:
		return;
	case REMARK_LOST:
	case REMARK_CPU_STARTED:
		open_gap(gaps, remark);
		break;
	case REMARK_ENTRY_COUNT:
		gaps->header = *remark;
		gaps->events_before_header = gaps->trace->events;
		gaps->trace->unaccounted = false;
		gaps->interrupted = true;
		break;
	case REMARK_COMMENT:
	case REMARK_HEADER:
	case REMARK_UNKNOWN:
		gaps->interrupted = true;
		break;
	}
	gaps->unusual = true;
}

void text_gaps_repeat(struct text_gaps *gaps)
{
	gaps->events_before_header--; /* the last header counts it all the same */
	gaps->interrupted = gaps->unusual = true;
}

static void close_open_gaps(struct text_gaps *gaps, uint64_t end)
{
	for (size_t i = 0; i < gaps->open.count; i++) {
		gaps->open.items[i].end = end;
		*vector_push(&gaps->ready) = gaps->open.items[i];
	}
	gaps->open.count = 0;
}

/* Events past the header's count came while it was read, and then soon, or are another text's. */
static bool jumps_past_count(const struct text_gaps *gaps, uint64_t time)
{
	return !gaps->trace->unaccounted && text_gaps_count_is_met(gaps) &&
	       elapsed(gaps->previous_time, time) > NS_PER_S;
}

void text_gaps_look_closer(struct text_gaps *gaps, uint64_t time, int32_t cpu)
{
	struct trace *trace = gaps->trace;

	close_open_gaps(gaps, max_u64(time, trace->last_time));
	if (trace->events &&
	    (gaps->interrupted || time < gaps->previous_time || jumps_past_count(gaps, time)))
		announce(gaps, GAP_EXCERPT, -1, gaps->previous_time, trace->last_time);
	if (!trace->events || time < trace->first_time)
		trace->first_time = time;
	gaps->interrupted = gaps->unusual = false;
	if (cpu < 0 || gaps->cpus[cpu].seen)
		return;
	gaps->cpus[cpu].seen = true;
	trace->cpu_count = (unsigned)max_u64(trace->cpu_count, (uint64_t)cpu + 1);
	if (was_overwritten(gaps)) {
		announce(gaps, GAP_OVERWRITTEN, cpu, 0, time);
		if (trace->events == gaps->events_before_header)
			gaps->ready.items[gaps->ready.count - 1].count =
				gaps->header.written - gaps->header.count;
	}
}

static void end_short(struct text_gaps *gaps, uint64_t found)
{
	int32_t cpus_seen = 0;

	trace_damaged(gaps->trace,
		      "it is cut short: its header counts %" PRIu64 " events, and %" PRIu64
		      " follow",
		      gaps->header.count, found);
	announce(gaps, GAP_END_MISSING, -1, gaps->trace->last_time, UINT64_MAX);
	gaps->ready.items[gaps->ready.count - 1].count = gaps->header.count - found;
	for (unsigned i = 0; i < gaps->trace->cpu_count; i++)
		cpus_seen += gaps->cpus[i].seen;
	/* A CPU whose start was overwritten may not have had its turn yet. */
	if (was_overwritten(gaps) && cpus_seen != gaps->header.cpu)
		announce(gaps, GAP_OVERWRITTEN, -1, 0, UINT64_MAX);
}

void text_gaps_end(struct text_gaps *gaps)
{
	struct trace *trace = gaps->trace;
	uint64_t found = trace->events - gaps->events_before_header;

	close_open_gaps(gaps, UINT64_MAX);
	if (!trace->unaccounted && found < gaps->header.count)
		end_short(gaps, found);
	for (unsigned cpu = 0; trace->unaccounted && cpu < trace->cpu_count; cpu++)
		if (gaps->cpus[cpu].seen)
			announce(gaps, GAP_POSSIBLE, (int32_t)cpu, gaps->cpus[cpu].last_time,
				 UINT64_MAX);
}

struct gap text_gaps_take(struct text_gaps *gaps)
{
	struct gap gap = gaps->ready.items[gaps->taken++];

	if (gaps->taken == gaps->ready.count)
		gaps->taken = gaps->ready.count = 0;
	return gap;
}

void text_gaps_free(struct text_gaps *gaps)
{
	free(gaps->open.items);
	free(gaps->ready.items);
}
