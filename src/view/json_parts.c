#include "view/json_parts.h"

#include "trace/render/render.h"

void json_stack(struct json *json, const char *key, const struct call_stack *stack)
{
	if (!stack || !stack->frames.count)
		return;
	json_array(json, key);
	for (size_t i = 0; i < stack->frames.count; i++) {
		const struct frame *frame = &stack->frames.items[i];

		json_object(json, NULL);
		json_string(json, "function", frame->function);
		json_string(json, "file", frame->file);
		json_uint(json, "line", frame->line);
		json_string(json, "module", frame->module);
		json_hex(json, "offset", frame->offset);
		json_object_end(json);
	}
	json_array_end(json);
}

void json_stacks(struct json *json, const struct object *object)
{
	json_stack(json, "called_in", object->called_at);
	json_stack(json, "created_in", object->created_at);
	json_stack(json, "registered_in", object->made_at);
	json_stack(json, "released_in", object->ended_at);
}

void json_object_parts(struct json *json, const struct object *object)
{
	if (object->has & HAS_KEY)
		json_hex(json, "key", object->key);
	if (object->has & HAS_MR)
		json_uint(json, "mr", object->mr);
	if (object->has & HAS_MR_POINTER)
		json_hex(json, "mr", object->mr);
	if (object->has & HAS_ADDR)
		json_hex(json, "addr", object->addr);
	if (object->has & HAS_LEN)
		json_uint(json, "len", object->len);
	if (object->has & HAS_QPN)
		json_hex(json, "qpn", object->qpn);
	if (object->has & HAS_XID)
		json_hex(json, "xid", object->xid);
	if (object->has & HAS_PID)
		json_int(json, "pid", object->pid);
	if (object->has & HAS_RANK)
		json_uint(json, "rank", object->rank);
	if (object->call)
		json_string(json, "call", object->call);
	if (object->cgroup)
		json_string(json, "cgroup", object->cgroup);
	if (object->device)
		json_string(json, "device", object->device);
	if (object->peer)
		json_string(json, "peer", object->peer);
	if (object->has & HAS_NO_RECORDING)
		return;
	if (object->host || (object->trace && object->trace->host))
		json_string(json, "host", object->host ? object->host : object->trace->host);
	if (object->trace)
		json_string(json, "file", object->trace->name);
}

void json_evidence(struct json *json, const char *key, const struct evidence *evidence)
{
	struct exhibit exhibit;
	struct buf line = { 0 };

	json_array(json, key);
	for (size_t at = 0; evidence_next(evidence, &at, &exhibit);) {
		line.length = 0;
		render_line(&line, &exhibit.event);
		json_span(json, NULL, buf_span(&line));
	}
	json_array_end(json);
	buf_free(&line);
}

void json_microseconds(struct json *json, const char *key, uint64_t ns)
{
	json_uint(json, key, ns / NS_PER_US + (ns % NS_PER_US >= NS_PER_US / 2));
}

void json_seconds(struct json *json, const char *key, uint64_t ns)
{
	json_fixed(json, key, ns, 9);
}

void json_durations(struct json *json, const char *key, const struct histogram *histogram)
{
	struct histogram_bar bars[HISTOGRAM_MAX_BARS];
	size_t count = histogram_bars(histogram, bars);

	json_object(json, key);
	json_uint(json, "count", histogram->count);
	json_microseconds(json, "median_us", histogram_percentile(histogram, 50));
	json_microseconds(json, "p99_us", histogram_percentile(histogram, 99));
	json_microseconds(json, "max_us", histogram->max);
	json_array(json, "histogram");
	for (size_t i = 0; i < count; i++) {
		json_object(json, NULL);
		json_microseconds(json, "from_us", bars[i].from);
		json_microseconds(json, "to_us", bars[i].to);
		json_uint(json, "count", bars[i].count);
		json_object_end(json);
	}
	json_array_end(json);
	json_object_end(json);
}

void cell_json(struct json *json, const struct column *column, const struct cell *cell)
{
	if (!cell->known)
		json_null(json, column->name);
	else if (column->type == CELL_TEXT)
		json_string(json, column->name, cell->text);
	else if (column->type == CELL_HEX || cell->as_hex)
		json_hex(json, column->name, cell->number);
	else if (column->type == CELL_TIME)
		json_seconds(json, column->name, cell->number);
	else if (column->type == CELL_DURATION)
		json_microseconds(json, column->name, cell->number);
	else if (column->type == CELL_BOOL)
		json_bool(json, column->name, cell->number);
	else
		json_uint(json, column->name, cell->number);
}
