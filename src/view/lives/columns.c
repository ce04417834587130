#include "view/lives/columns.h"

#include "model/core/analysis.h"
#include "trace/render/render.h"
#include "view/json_parts.h"

/* Each function below fills its cells in the order of its table. */
/* clang-format off */
#define FIRST_COLUMNS \
	{ "start", CELL_TIME, false }, { "end", CELL_TIME, true }, { "family", CELL_TEXT, false }, \
	{ "device", CELL_TEXT, false }, { "pid", CELL_NUMBER, false }, { "task", CELL_TEXT, false }
#define LAST_COLUMNS \
	{ "outcome", CELL_TEXT, false }, { "live", CELL_BOOL, true }, \
	{ "start_seen", CELL_BOOL, true }, { "file", CELL_TEXT, true }

static const struct column region_columns[] = {
	FIRST_COLUMNS,
	{ "type", CELL_TEXT, false }, { "key", CELL_HEX, false }, { "mr", CELL_NUMBER, false },
	{ "addr", CELL_HEX, false }, { "len", CELL_NUMBER, false }, { "user_addr", CELL_HEX, true },
	{ "xid", CELL_HEX, true }, { "pd", CELL_NUMBER, true }, { "pages", CELL_NUMBER, false },
	{ "page_size", CELL_NUMBER, false }, { "hops", CELL_NUMBER, false },
	{ "asked_size", CELL_NUMBER, true }, { "asked_page_size", CELL_NUMBER, true },
	{ "asked_hops", CELL_NUMBER, false }, { "duration_us", CELL_DURATION, false },
	{ "exposure_us", CELL_DURATION, false }, { "lkey", CELL_HEX, true },
	{ "access", CELL_HEX, false }, { "memory", CELL_TEXT, false },
	{ "pinned", CELL_NUMBER, true }, { "cgroup", CELL_TEXT, false },
	LAST_COLUMNS,
};

static const struct column buffer_columns[] = {
	FIRST_COLUMNS,
	{ "parts", CELL_NUMBER, false }, { "page_size", CELL_NUMBER, false },
	{ "table_only", CELL_BOOL, false },
	{ "size0", CELL_NUMBER, false }, { "hops0", CELL_NUMBER, false },
	{ "size1", CELL_NUMBER, false }, { "hops1", CELL_NUMBER, false },
	{ "size2", CELL_NUMBER, false }, { "hops2", CELL_NUMBER, false }, { "key", CELL_HEX, false },
	LAST_COLUMNS,
};

static const struct column pin_columns[] = {
	FIRST_COLUMNS,
	{ "addr", CELL_HEX, false }, { "len", CELL_NUMBER, false },
	{ "refcount", CELL_NUMBER, false }, { "duration_us", CELL_DURATION, false },
	{ "release_delay_us", CELL_DURATION, false },
	LAST_COLUMNS,
};

static const struct column wait_columns[] = {
	FIRST_COLUMNS,
	{ "qpn", CELL_HEX, false }, { "delay_us", CELL_DURATION, false },
	{ "waited_us", CELL_DURATION, false }, { "late_us", CELL_DURATION, false },
	LAST_COLUMNS,
};
/* clang-format on */

const struct column_set column_sets[LIFE_WAIT + 1] = {
	[LIFE_REGION] = { "regions", region_columns, ARRAY_SIZE(region_columns) },
	[LIFE_BUFFER] = { "buffers", buffer_columns, ARRAY_SIZE(buffer_columns) },
	[LIFE_PIN] = { "pins", pin_columns, ARRAY_SIZE(pin_columns) },
	[LIFE_WAIT] = { "waits", wait_columns, ARRAY_SIZE(wait_columns) },
};

static struct cell number_if(bool known, uint64_t number)
{
	return (struct cell){ .known = known, .number = number };
}

static struct cell text_cell(const char *text)
{
	return (struct cell){ .known = text, .text = text };
}

static struct cell duration_of(const struct life *life)
{
	uint64_t end = life->end == LIFE_OPEN ? life->object.trace->last_time : life->last_time;

	return number_if(life->start_seen && (life->end == LIFE_OPEN || life->end == LIFE_ENDED),
			 elapsed(life->start_time, end));
}

static struct cell *region_cells(const struct region *region, struct cell *cell)
{
	static const struct geometry none;
	const struct geometry *geometry = region->geometry ? region->geometry : &none;
	const struct object *object = &region->life.object;
	uint64_t exposure;
	bool exposed = region_exposure(region, &exposure);

	*cell++ = text_cell(region_type_name(region->type));
	*cell++ = number_if(object->has & HAS_KEY, object->key);
	*cell++ = (struct cell){ .known = object->has & (HAS_MR | HAS_MR_POINTER),
				 .as_hex = object->has & HAS_MR_POINTER,
				 .number = object->mr };
	*cell++ = number_if(object->has & HAS_ADDR, object->addr);
	*cell++ = number_if(object->has & HAS_LEN, object->len);
	*cell++ = number_if(region->user_address, region->user_address);
	*cell++ = number_if(object->has & HAS_XID, object->xid);
	*cell++ = number_if(region->has_pd, region->pd);
	*cell++ = number_if(geometry->pages, geometry->pages);
	*cell++ = number_if(geometry->page_size, geometry->page_size);
	*cell++ = number_if(geometry->has_hops, geometry->hops);
	*cell++ = number_if(geometry->has_request, geometry->asked_size);
	*cell++ = number_if(geometry->has_request, geometry->asked_page_size);
	*cell++ = number_if(geometry->has_request, geometry->asked_hops);
	*cell++ = duration_of(&region->life);
	*cell++ = number_if(exposed, exposure);
	*cell++ = number_if(region->has_access || region->lkey, region->lkey);
	*cell++ = number_if(region->has_access, region->access);
	*cell++ = text_cell(region->has_access ? memory_kind_name(region->memory) : NULL);
	*cell++ = number_if(region->pinned, region->pinned);
	*cell++ = text_cell(object->cgroup);
	return cell;
}

static struct cell *buffer_cells(const struct buffer *buffer, struct cell *cell)
{
	const struct buffer_request *request = &buffer->request;

	*cell++ = number_if(true, request->part_count);
	*cell++ = number_if(request->page_size, request->page_size);
	*cell++ = number_if(true, request->table_only);
	for (size_t i = 0; i < BUFFER_MAX_PARTS; i++) {
		*cell++ = number_if(true, request->parts[i].size);
		*cell++ = number_if(true, request->parts[i].hops);
	}
	*cell++ = number_if(buffer->life.object.has & HAS_KEY, buffer->life.object.key);
	return cell;
}

static struct cell *pin_cells(const struct pin *pin, struct cell *cell)
{
	const struct life *life = &pin->life;

	*cell++ = number_if(true, life->object.addr);
	*cell++ = number_if(true, life->object.len);
	*cell++ = number_if(pin->has_refcount, pin->refcount);
	*cell++ = duration_of(life);
	*cell++ = number_if(pin->invalidated_at && life->end == LIFE_ENDED,
			    elapsed(pin->invalidated_at, life->last_time));
	return cell;
}

static struct cell *wait_cells(const struct wait *wait, struct cell *cell)
{
	*cell++ = number_if(true, wait->life.object.qpn);
	*cell++ = number_if(wait->delay, wait->delay);
	*cell++ = number_if(true, wait->waited);
	*cell++ = number_if(wait->has_lateness, wait->lateness);
	return cell;
}

void life_cells(const struct life *life, const char *task, struct cell cells[MAX_COLUMNS])
{
	struct cell *cell = cells;

	*cell++ = number_if(true, life->start_time);
	*cell++ = number_if(life->end == LIFE_ENDED, life->last_time);
	*cell++ = text_cell(life->family);
	*cell++ = text_cell(life->object.device);
	*cell++ = number_if(life->object.has & HAS_PID, (uint32_t)life->object.pid);
	*cell++ = text_cell(task);
	if (life->kind == LIFE_REGION)
		cell = region_cells(region_of(life), cell);
	else if (life->kind == LIFE_BUFFER)
		cell = buffer_cells(buffer_of(life), cell);
	else if (life->kind == LIFE_PIN)
		cell = pin_cells(pin_of(life), cell);
	else
		cell = wait_cells(wait_of(life), cell);
	*cell++ = text_cell(life->outcome);
	*cell++ = number_if(true, life->end == LIFE_OPEN);
	*cell++ = number_if(true, life->start_seen);
	*cell = text_cell(life->object.trace->name);
}

struct span life_task_name(const struct life *life)
{
	struct exhibit first;
	size_t at = 0;

	if (life->object.process_name || life->is_vouched)
		return span_of(life->object.process_name ? life->object.process_name : "");
	return evidence_next(&life->evidence, &at, &first) ? event_task_name(&first.event)
							   : span_of("");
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
