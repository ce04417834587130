#include "trace/perf/sample.h"

enum {
	HAS_IP = 1 << 0,
	HAS_TASK = 1 << 1,
	HAS_TIME = 1 << 2,
	HAS_ADDRESS = 1 << 3,
	HAS_READ = 1 << 4,
	HAS_CALL_CHAIN = 1 << 5,
	HAS_ID = 1 << 6,
	HAS_CPU = 1 << 7,
	HAS_PERIOD = 1 << 8,
	HAS_STREAM = 1 << 9,
	HAS_RAW = 1 << 10,
	HAS_IDENTIFIER = 1 << 16,
	IN_TRAILER = HAS_TASK | HAS_TIME | HAS_ID | HAS_STREAM | HAS_CPU | HAS_IDENTIFIER,
};

enum { READ_TIMES = 1 | 2, READ_PER_VALUE = 4 | 16, READ_GROUP = 8 };

/* Each of these parts takes 8 bytes. */
static uint64_t size_of(uint64_t parts)
{
	return 8 * (uint64_t)__builtin_popcountll(parts);
}

/* perf sees to it that the id lies in the same place for every attr. Its own records have 0. */
static const struct perf_id *id_at(const struct perf_meta *meta, struct span body, uint64_t offset)
{
	struct cursor cursor = cursor_in_memory(&meta->index.file, body);

	if (!(meta->first.attr.sample_type & (HAS_ID | HAS_IDENTIFIER)))
		return meta->attr_count == 1 ? &meta->first : NULL;
	cursor_skip(&cursor, offset);

	uint64_t number = cursor_number(&cursor, 8);

	return number ? map_get(&meta->ids, number, 0) : &meta->first;
}

static void read_task_to_cpu(struct cursor *cursor, uint64_t parts, struct perf_sample *sample)
{
	if (parts & HAS_TASK) {
		cursor_skip(cursor, 4);
		sample->task = (int32_t)cursor_number(cursor, 4);
	}
	if (parts & HAS_TIME)
		sample->time = cursor_number(cursor, 8);
	cursor_skip(cursor, size_of(parts & (HAS_ADDRESS | HAS_ID | HAS_STREAM)));
	sample->cpu = sample->id->cpu;
	if (parts & HAS_CPU) {
		uint64_t cpu = cursor_number(cursor, 4);

		sample->cpu = cpu < TRACE_MAX_CPUS ? (int32_t)cpu : -1;
		cursor_skip(cursor, 4);
	}
}

static void skip_items(struct cursor *cursor, uint64_t count, uint64_t size)
{
	cursor_skip(cursor, min_u64(count, UINT32_MAX) * size);
}

bool perf_parse_sample(const struct perf_meta *meta, struct span body, struct perf_sample *sample)
{
	struct cursor cursor = cursor_in_memory(&meta->index.file, body);
	uint64_t parts = meta->first.attr.sample_type;
	uint64_t before_id =
		parts & HAS_IDENTIFIER ? 0 : HAS_IP | HAS_TASK | HAS_TIME | HAS_ADDRESS;

	*sample = (struct perf_sample){ .id = id_at(meta, body, size_of(parts & before_id)),
					.task = -1,
					.cpu = -1 };
	if (!sample->id)
		return false;
	parts = sample->id->attr.sample_type;
	cursor_skip(&cursor, size_of(parts & (HAS_IDENTIFIER | HAS_IP)));
	read_task_to_cpu(&cursor, parts, sample);
	cursor_skip(&cursor, size_of(parts & HAS_PERIOD));
	if (parts & HAS_READ) {
		uint64_t format = sample->id->attr.read_format;
		uint64_t values = format & READ_GROUP ? cursor_number(&cursor, 8) : 1;

		cursor_skip(&cursor, size_of(format & READ_TIMES));
		skip_items(&cursor, values, 8 + size_of(format & READ_PER_VALUE));
	}
	if (parts & HAS_CALL_CHAIN)
		skip_items(&cursor, cursor_number(&cursor, 8), 8);
	if (parts & HAS_RAW)
		sample->raw = cursor_bytes(&cursor, cursor_number(&cursor, 4));
	return !cursor.failed;
}

struct perf_sample perf_parse_trailer(const struct perf_meta *meta, struct span body)
{
	struct cursor cursor = cursor_in_memory(&meta->index.file, body);
	struct perf_sample sample = { .task = -1, .cpu = -1 };
	uint64_t parts = meta->first.attr.sample_type;
	uint64_t after_id = parts & HAS_IDENTIFIER ? 0 : HAS_STREAM | HAS_CPU;

	if (meta->first.attr.has_trailer)
		sample.id = id_at(meta, body, body.length - 8 - size_of(parts & after_id));
	if (!sample.id)
		return sample;
	parts = sample.id->attr.sample_type & IN_TRAILER;
	cursor_skip(&cursor, body.length - size_of(parts));
	if (!cursor.failed)
		read_task_to_cpu(&cursor, parts, &sample);
	return sample;
}
