#include "trace/event.h"

#include "trace/names.h"

enum { DAMAGE_KEPT = 8 };

const char *gap_cause_name(enum gap_cause cause)
{
	static const char *const names[] = {
		[GAP_OVERWRITTEN] = "overwritten", [GAP_DROPPED] = "dropped",
		[GAP_DAMAGED] = "damaged",	   [GAP_EXCERPT] = "excerpt",
		[GAP_UNREADABLE] = "unreadable",   [GAP_POSSIBLE] = "possible",
		[GAP_END_MISSING] = "end-missing", [GAP_NO_BUFFER] = "dropped",
		[GAP_UNFINISHED] = "damaged", /* the name that scripts know it by */
		[GAP_SNAPSHOT] = "snapshot",	   [GAP_MODULE] = "module",
	};

	return names[cause];
}

void trace_damaged(struct trace *trace, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	if (trace->damage.count == DAMAGE_KEPT)
		return;
	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	*vector_push(&trace->damage) = buf_string(&text);
}

void trace_release(struct trace *trace)
{
	for (size_t i = 0; i < trace->damage.count; i++)
		free(trace->damage.items[i]);
	free(trace->damage.items);
	names_free(trace->names);
}
