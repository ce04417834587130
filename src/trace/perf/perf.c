/* The perf.data source: turns records into events and gaps, in time order. */
#include <inttypes.h>
#include <stdio.h>

#include "trace/dat/sequel.h"
#include "trace/format.h"
#include "trace/names.h"
#include "trace/perf/queue.h"
#include "trace/perf/records.h"
#include "trace/perf/sample.h"

enum { LOST_TO_FILTER = 1 << 15, NAME_SIZE = 16, MAX_TASK_ID = 1 << 22 };

struct lane {
	uint64_t last_time;  /* of the last sample read */
	uint64_t lost_told;  /* by the kernel, as it happened */
	uint64_t lost_total; /* by perf, at the end */
};

struct perf {
	struct source source;
	struct input input;
	struct type_table types;
	struct perf_meta meta;
	struct perf_records records;
	struct perf_queue queue;
	struct perf_item *current;
	uint64_t newest, newest_at_round;
	uint64_t complete_until;
	uint64_t samples, bare_samples, other_samples;
	bool has_ended;
	char format[80];
	struct lane lanes[1 + TRACE_MAX_CPUS]; /* the first is for an unknown CPU */
};

static void add_gap(struct perf *perf, struct gap gap)
{
	gap.trace = &perf->source.trace;
	perf_queue_add(&perf->queue, ITEM_GAP, gap.start, &gap, sizeof(gap));
}

static void add_gap_from(struct perf *perf, enum gap_cause cause, uint64_t start)
{
	add_gap(perf, (struct gap){ .cause = cause, .cpu = -1, .start = start, .end = UINT64_MAX });
}

/* What is missing may be of any CPU, and of any time that is not known to be complete. */
static void add_damage(struct perf *perf)
{
	trace_damaged(&perf->source.trace, "the record at byte %" PRIu64 " is cut off or corrupt",
		      perf->records.offset);
	add_gap_from(perf, GAP_DAMAGED, perf->complete_until);
}

static bool add_sample(struct perf *perf, struct span body)
{
	struct perf_sample sample;

	if (!perf_parse_sample(&perf->meta, body, &sample))
		return false;
	perf->newest = max_u64(perf->newest, sample.time);
	if (!sample.id->attr.is_tracepoint) {
		perf->other_samples++;
	} else if (sample.raw.length < 2 || !sample.time) {
		if (!perf->bare_samples++)
			add_gap_from(perf, GAP_UNREADABLE, sample.time);
	} else {
		struct perf_item *item = perf_queue_add(&perf->queue, ITEM_SAMPLE, sample.time,
							sample.raw.text, sample.raw.length);

		item->task = sample.task;
		item->cpu = sample.cpu;
		perf->lanes[sample.cpu + 1].last_time = sample.time;
		perf->samples++;
	}
	return true;
}

static void add_loss(struct perf *perf, const struct perf_record *record, uint64_t count)
{
	struct perf_sample at = perf_parse_trailer(&perf->meta, record->body);
	struct lane *lane = &perf->lanes[at.cpu + 1];

	if (record->type == RECORD_LOST_SAMPLES && record->flags & LOST_TO_FILTER) {
		add_gap_from(perf, GAP_EXCERPT, 0);
	} else if (record->type == RECORD_LOST_SAMPLES && !at.time) {
		/* perf's closing totals fill in only the id. */
		perf->lanes[at.id ? at.id->cpu + 1 : 0].lost_total += count;
	} else {
		uint64_t end = at.time ? at.time : UINT64_MAX;

		add_gap(perf, (struct gap){ .cause = GAP_DROPPED,
					    .cpu = at.cpu,
					    .start = min_u64(lane->last_time, end),
					    .end = end,
					    .count = count });
		if (record->type != RECORD_LOST)
			return;
		lane->lost_told += count;
		if (at.cpu >= 0)
			perf->lanes[0].lost_told += count;
	}
}

/* The kernel tells of a loss only with the next sample that fits, so the last may be untold. */
static void finish(struct perf *perf)
{
	for (int32_t cpu = -1; cpu < TRACE_MAX_CPUS; cpu++) {
		const struct lane *lane = &perf->lanes[cpu + 1];

		if (lane->lost_total > lane->lost_told)
			add_gap(perf, (struct gap){ .cause = GAP_DROPPED,
						    .cpu = cpu,
						    .start = lane->last_time,
						    .end = UINT64_MAX,
						    .count = lane->lost_total - lane->lost_told });
	}
	if (perf->meta.data_end > perf->input.size)
		add_damage(perf);
	if (perf->other_samples)
		snprintf(perf->format, sizeof(perf->format),
			 "perf.data, other samples ignored: %" PRIu64, perf->other_samples);
	perf->has_ended = true;
}

static void add_task(struct perf *perf, const struct perf_record *record, struct cursor *body)
{
	uint64_t time = perf_parse_trailer(&perf->meta, record->body).time;

	cursor_skip(body, record->type == RECORD_FORK ? 8 : 4);

	uint64_t task = cursor_number(body, 4);

	if (body->failed || task > MAX_TASK_ID)
		return;
	if (record->type == RECORD_FORK) {
		int32_t parent = (int32_t)cursor_number(body, 4);

		perf_queue_add(&perf->queue, ITEM_FORK, time, &parent, 4)->task = (int32_t)task;
	} else {
		struct span name = cursor_bytes(body, min_u64(cursor_left(body), NAME_SIZE));

		perf_queue_add(&perf->queue, ITEM_NAME, time, name.text,
			       strnlen(name.text, name.length))
			->task = (int32_t)task;
	}
}

static void read_attachment(struct perf *perf, bool is_tracing_data, uint64_t size)
{
	struct cursor *file = &perf->records.file;
	struct cursor data = cursor_in_file(file->file, file->at, size);

	if (is_tracing_data)
		perf_read_tracing_data(&perf->meta, &data);
	cursor_skip(file, size);
	if (data.failed)
		index_damaged(&perf->meta.index, "the event formats", data.at);
	if (file->failed)
		add_damage(perf);
	cursor_free(&data);
}

static bool use_record(struct perf *perf, const struct perf_record *record)
{
	struct perf_meta *meta = &perf->meta;
	struct cursor body = cursor_in_memory(&meta->index.file, record->body);

	switch (record->type) {
	case RECORD_SAMPLE:
		return add_sample(perf, record->body);
	case RECORD_FINISHED_ROUND:
		/* Every buffer has been emptied since the round before this one ended. */
		perf->complete_until = perf->newest_at_round;
		perf->newest_at_round = perf->newest;
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		cursor_skip(&body, record->type == RECORD_LOST ? 8 : 0);
		add_loss(perf, record, cursor_number(&body, 8));
		break;
	case RECORD_COMM:
	case RECORD_FORK:
		add_task(perf, record, &body);
		break;
	case RECORD_ATTR:
		perf_read_attr_record(meta, &body);
		break;
	case RECORD_TRACING_DATA:
	case RECORD_AUXTRACE:
		read_attachment(perf, record->type == RECORD_TRACING_DATA,
				perf_attachment_size(record->type, &body));
		break;
	case RECORD_FEATURE:
		perf_read_feature(meta, cursor_number(&body, 8), &body);
		break;
	case RECORD_ID_INDEX:
		perf_read_id_index(meta, &body);
		break;
	case RECORD_THREAD_MAP:
		perf_read_thread_map(meta, &body);
		break;
	case RECORD_CPU_MAP:
		perf_read_cpu_map(meta, &body);
		break;
	default:
		break;
	}
	return !body.failed;
}

static void read_on(struct perf *perf)
{
	struct perf_record record;
	enum perf_step step = perf_next_record(&perf->records, &record);

	if (step == PERF_END)
		finish(perf);
	else if (step == PERF_CORRUPT || !use_record(perf, &record))
		add_damage(perf);
	source_has_read(&perf->source, min_u64(perf->records.file.at, perf->input.size));
}

static void name_task(struct trace *trace, const struct perf_item *item)
{
	struct span name = { (const char *)item->data, item->size };
	char copy[NAME_SIZE];

	if (item->kind == ITEM_FORK) {
		name = trace_task_name(trace, (int32_t)load_number(item->data, 4, false));
		if (span_is(name, "<...>"))
			return;
		name.length = (size_t)min_u64(name.length, sizeof(copy));
		name.text = memcpy(copy, name.text, name.length);
	}
	trace_set_task_name(trace, item->task, name);
}

/* SOURCE_AGAIN if its type is not wanted. */
static enum source_status give_sample(struct perf *perf, const struct perf_item *item)
{
	struct source *source = &perf->source;
	struct trace *trace = &source->trace;
	uint16_t id = (uint16_t)load_number(item->data, 2, trace->swapped);
	const struct type_slot *slot = types_find(&perf->types, id);

	if (slot->state == TYPE_UNKNOWN || item->time < trace->last_time) {
		trace_damaged(trace, "a sample of type %u before byte %" PRIu64 " %s", id,
			      (uint64_t)source->bytes_done,
			      slot->state == TYPE_UNKNOWN ? "has no format" : "is out of order");
		source->gap = (struct gap){ .trace = trace,
					    .cause = GAP_DAMAGED,
					    .cpu = item->cpu,
					    .start = item->time,
					    .end = max_u64(item->time, trace->last_time),
					    .count = 1 };
		return SOURCE_GAP;
	}
	if (!trace->events++)
		trace->first_time = item->time;
	trace->last_time = item->time;
	trace->cpu_count = (unsigned)max_u64(trace->cpu_count, (unsigned)(item->cpu + 1));
	if (slot->state != TYPE_SELECTED)
		return SOURCE_AGAIN;
	source->event = (struct event){ .time = item->time,
					.type = slot->type,
					.data = item->data,
					.size = item->size,
					.pid = item->task,
					.cpu = item->cpu };
	if (item->task < 0 && (uint64_t)slot->pid_at + 4 <= item->size)
		source->event.pid =
			(int32_t)load_number(item->data + slot->pid_at, 4, trace->swapped);
	return SOURCE_EVENT;
}

static enum source_status perf_next(struct source *source, struct error *error)
{
	struct perf *perf = container_of(source, struct perf, source);
	enum source_status status = SOURCE_AGAIN;

	(void)error;
	while (status == SOURCE_AGAIN) {
		bool can_wait = !perf->has_ended && perf->queue.bytes < PERF_MAX_QUEUED;
		struct perf_item *item =
			perf_queue_take(&perf->queue, can_wait ? perf->complete_until : UINT64_MAX);

		free(perf->current);
		perf->current = item;
		if (!item && perf->has_ended) {
			status = SOURCE_END;
		} else if (!item) {
			read_on(perf);
		} else if (item->kind == ITEM_SAMPLE) {
			status = give_sample(perf, item);
		} else if (item->kind == ITEM_GAP) {
			memcpy(&source->gap, item->data, sizeof(source->gap));
			status = SOURCE_GAP;
		} else {
			name_task(&source->trace, item);
		}
	}
	return status;
}

static int check_alone(const struct perf_meta *meta, struct error *error)
{
	const struct dat_index *index = &meta->index;
	uint64_t end =
		meta->is_pipe ? perf_records_end(&index->file, meta->data_start) : index->end;

	return sequel_check(&index->file, index->trace->name, end, index->trace->damage.count,
			    error);
}

/* All that describes the recording comes before its first sample. */
static int read_to_first_sample(struct perf *perf, struct error *error)
{
	struct perf_meta *meta = &perf->meta;
	const struct trace *trace = &perf->source.trace;

	perf->records.file = cursor_in_file(&meta->index.file, meta->data_start,
					    meta->data_end - meta->data_start);
	while (!perf->samples && !perf->has_ended && perf->queue.bytes < PERF_MAX_QUEUED)
		read_on(perf);
	if (perf_is_partial(meta))
		add_gap_from(perf, GAP_EXCERPT, 0);
	if (perf->samples && perf->types.ids.count)
		return 0;
	if (trace->damage.count)
		return error_set(error, "%s: no event can be read: %s", trace->name,
				 trace->damage.items[0]);
	if (!meta->has_tracepoints)
		return error_set(error,
				 "%s: this perf.data holds no tracepoints; record some with "
				 "`perf record -a -e 'SYSTEM:*'`",
				 trace->name);
	if (!perf->types.ids.count)
		return error_set(error, "%s: this perf.data holds no event formats", trace->name);
	if (perf->bare_samples)
		return error_set(error,
				 "%s: its samples lack times or fields; record with "
				 "`perf record -R -T`",
				 trace->name);
	return 0;
}

static bool perf_load_table(struct trace *trace, enum trace_table table, struct buf *out)
{
	struct perf *perf = container_of(trace, struct perf, source.trace);

	return index_load_table(&perf->meta.index, table, out);
}

static void perf_rest(struct source *source)
{
	struct perf *perf = container_of(source, struct perf, source);

	free(perf->current);
	perf_queue_free(&perf->queue);
	perf_records_free(&perf->records);
	map_free(&perf->meta.ids, free);
	index_free(&perf->meta.index);
	input_close(&perf->input);
	types_rest(&perf->types);
}

static void perf_close(struct source *source)
{
	struct perf *perf = container_of(source, struct perf, source);

	if (!source->reopener.open)
		perf_rest(source);
	types_free(&perf->types);
	trace_release(&source->trace);
	free(perf);
}

bool perf_recognises(const struct input *input)
{
	return input->head_length >= 8 &&
	       (!memcmp(input->head, "PERFILE2", 8) || !memcmp(input->head, "2ELIFREP", 8));
}

struct source *perf_open(struct input *input, struct selector selector, struct error *error)
{
	struct perf *perf = xcalloc(1, sizeof(*perf));
	struct trace *trace = &perf->source.trace;
	int status = input_make_seekable(input, error);

	perf->input = *input;
	perf->source = (struct source){ .next = perf_next,
					.rest = perf_rest,
					.close = perf_close,
					.trace = { .name = input->name,
						   .format = perf->format,
						   .load_table = perf_load_table },
					.bytes_total = input->size };
	snprintf(perf->format, sizeof(perf->format), "perf.data");
	types_init(&perf->types, trace, selector);
	perf->meta.index.trace = trace;
	perf->meta.index.types = &perf->types;
	perf->meta.index.file = (struct dat_file){ .fd = input->fd, .size = input->size };
	if (status || perf_read_header(&perf->meta, error) || check_alone(&perf->meta, error) ||
	    read_to_first_sample(perf, error)) {
		perf_close(&perf->source);
		return NULL;
	}
	if (*input->damage)
		trace_damaged(trace, "%s", input->damage);
	return &perf->source;
}
