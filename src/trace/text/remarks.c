#include "trace/text/remarks.h"

#include "base/scan.h"

static bool scan_cpu(struct scan *scan, struct remark *remark)
{
	uint64_t cpu;

	scan_blanks(scan);
	if (!scan_decimal(scan, &cpu) || cpu > TRACE_MAX_CPUS)
		return false;
	remark->cpu = (int32_t)cpu;
	return true;
}

/* CPU:3 [LOST 120 EVENTS] from the kernel, CPU:3 [120 EVENTS DROPPED] from trace-cmd. */
static bool is_lost(struct scan scan, struct remark *remark)
{
	if (!scan_past(&scan, "CPU:") || !scan_cpu(&scan, remark) || !scan_text(&scan, " ["))
		return false;
	scan_text(&scan, "LOST ");
	scan_decimal(&scan, &remark->count);
	scan_blanks(&scan);
	return scan_text(&scan, "EVENTS");
}

/* perf script --show-lost-events. Its CPU column is the writer's, so take it for any CPU. */
static bool is_perf_lost(struct scan scan, struct remark *remark)
{
	if (!scan_past(&scan, "PERF_RECORD_LOST"))
		return false;
	remark->cpu = -1;
	if (scan_past(&scan, "lost "))
		scan_decimal(&scan, &remark->count);
	return true;
}

static bool is_cpu_started(struct scan scan, struct remark *remark)
{
	return scan_past(&scan, "## CPU") && scan_cpu(&scan, remark) &&
	       scan_text(&scan, " buffer started");
}

static bool is_entry_count(struct scan scan, struct remark *remark)
{
	if (!scan_past(&scan, "entries-in-buffer/entries-written: ") &&
	    !(scan_past(&scan, "latency: ") && scan_past(&scan, " us, #")))
		return false;
	if (!scan_decimal(&scan, &remark->count) || !scan_char(&scan, '/') ||
	    !scan_decimal(&scan, &remark->written))
		return false;
	if (scan_past(&scan, "#P:"))
		scan_cpu(&scan, remark);
	return true;
}

static bool is_header(struct scan scan)
{
	uint64_t number;

	if (scan_text(&scan, "# tracer:") || scan_text(&scan, "tracer:"))
		return true;
	if (scan_text(&scan, "CPU "))
		return scan_decimal(&scan, &number) && scan_text(&scan, " is empty");
	return (scan_text(&scan, "cpus=") || scan_text(&scan, "version = ")) &&
	       scan_decimal(&scan, &number);
}

static bool is_filler(struct scan scan)
{
	uint64_t address;

	if (scan_done(&scan) || scan_text(&scan, "=> "))
		return true;
	/* A frame of perf's call chains: "ffffffff81234567 function+0x10 (object)". */
	return scan_hex(&scan, &address) && scan_char(&scan, ' ') && scan.end[-1] == ')' &&
	       (scan_past(&scan, " (/") || scan_past(&scan, " ([") ||
		scan_past(&scan, " (inlined"));
}

struct remark remark_parse(struct span line)
{
	struct remark remark = { .cpu = -1 };
	struct scan scan = scan_of(line);

	scan_blanks(&scan);
	if (is_lost(scan, &remark) || is_perf_lost(scan, &remark))
		remark.kind = REMARK_LOST;
	else if (is_cpu_started(scan, &remark))
		remark.kind = REMARK_CPU_STARTED;
	else if (is_entry_count(scan, &remark))
		remark.kind = REMARK_ENTRY_COUNT;
	else if (is_header(scan))
		remark.kind = REMARK_HEADER;
	else if (scan_char(&scan, '#'))
		remark.kind = REMARK_COMMENT;
	else if (is_filler(scan))
		remark.kind = REMARK_FILLER;
	return remark;
}
