#include "view/events.h"

#include <inttypes.h>

#include "trace/render/render.h"

static void mark_gap(struct buf *out, const struct gap *gap)
{
	if (gap->cpu < 0 || (gap->cause != GAP_OVERWRITTEN && gap->cause != GAP_DROPPED &&
			     gap->cause != GAP_DAMAGED))
		buf_adds(out, "...\n");
	else if (gap->cause == GAP_OVERWRITTEN)
		buf_addf(out, "##### CPU %d buffer started ####\n", gap->cpu);
	else if (gap->count)
		buf_addf(out, "CPU:%d [LOST %" PRIu64 " EVENTS]\n", gap->cpu, gap->count);
	else
		buf_addf(out, "CPU:%d [LOST EVENTS]\n", gap->cpu);
}

/* With no event, all of them. */
static void mark_gaps_before(struct event_printer *printer, const struct event *event)
{
	size_t kept = 0;

	for (size_t i = 0; i < printer->unmarked.count; i++) {
		const struct gap *gap = &printer->unmarked.items[i];

		if (!event || gap->cpu < 0 || event->time > gap->end ||
		    (event->time == gap->end && event->cpu == gap->cpu) || event->type->is_text)
			mark_gap(&printer->out->buf, gap);
		else
			printer->unmarked.items[kept++] = *gap;
	}
	printer->unmarked.count = kept;
}

static void write_event_json(struct event_printer *printer, const struct event *event,
			     const struct decoder *decoder)
{
	struct json json = { .out = &printer->out->buf };

	json_object(&json, NULL);
	json_uint(&json, "time_ns", event->time);
	if (event->type->trace->is_log)
		json_uint(&json, "line", event->line);
	else if (event->cpu >= 0)
		json_int(&json, "cpu", event->cpu);
	if (event->pid >= 0)
		json_int(&json, "pid", event->pid);
	json_span(&json, "task", event_task_name(event));
	if (event->type->system)
		json_string(&json, "system", event->type->system);
	json_string(&json, "event", event->type->name);
	json_object(&json, "fields");
	if (event->type->is_text)
		decode_text_json(&json, decoder, event);
	else
		render_fields_json(&json, event);
	json_object_end(&json);
	if (event->type->is_text) {
		printer->scratch.length = 0;
		render_payload(&printer->scratch, event);
		json_span(&json, "text", buf_span(&printer->scratch));
	}
	if (printer->name_files)
		json_string(&json, "file", event->type->trace->name);
	json_object_end(&json);
}

void print_event(struct event_printer *printer, const struct event *event,
		 const struct decoder *decoder)
{
	if (unlikely(printer->unmarked.count))
		mark_gaps_before(printer, event);
	if (printer->json)
		write_event_json(printer, event, decoder);
	else
		render_line(&printer->out->buf, event);
	buf_addc(&printer->out->buf, '\n');
	output_trickle(printer->out);
}

void print_gap(struct event_printer *printer, const struct gap *gap)
{
	struct json json = { .out = &printer->out->buf };

	if (gap->cause == GAP_POSSIBLE)
		return;
	if (!printer->json) {
		*vector_push(&printer->unmarked) = *gap;
		return;
	}
	json_object(&json, NULL);
	json_object(&json, "lost");
	if (gap->cpu >= 0)
		json_int(&json, "cpu", gap->cpu);
	else
		json_null(&json, "cpu");
	json_uint(&json, "from_ns", gap->start);
	if (gap->end == UINT64_MAX)
		json_null(&json, "to_ns");
	else
		json_uint(&json, "to_ns", gap->end);
	json_uint(&json, "count", gap->count);
	json_string(&json, "cause", gap_cause_name(gap->cause));
	json_object_end(&json);
	json_object_end(&json);
	buf_addc(&printer->out->buf, '\n');
}

void print_finish(struct event_printer *printer)
{
	mark_gaps_before(printer, NULL);
	free(printer->unmarked.items);
	buf_free(&printer->scratch);
}
