#include "trace/perf/meta.h"

#include <inttypes.h>
#include <stdio.h>

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, MIN_ATTR_SIZE = 64, PLACE_SIZE = 16 };
enum { ATTR_TRACEPOINT = 2, SAMPLE_ID_ALL_BIT = 18 };
enum { FEATURE_TRACING = 1, FEATURE_RELEASE = 4, FEATURE_CPUS = 7, FEATURE_DIRECTORY = 24 };
enum { CPU_MAP_LIST, CPU_MAP_MASK, CPU_MAP_RANGE };

static struct perf_attr read_attr(struct perf_meta *meta, struct cursor *cursor, uint64_t size)
{
	bool is_big_endian = meta->index.file.swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	struct perf_attr attr = { .is_tracepoint = cursor_number(cursor, 4) == ATTR_TRACEPOINT };

	cursor_skip(cursor, 20);
	attr.sample_type = cursor_number(cursor, 8);
	attr.read_format = cursor_number(cursor, 8);

	/* These are C bit fields, which a big-endian machine fills from the top. */
	uint64_t flags = cursor_number(cursor, 8);

	attr.has_trailer =
		flags >> (is_big_endian ? 63 - SAMPLE_ID_ALL_BIT : SAMPLE_ID_ALL_BIT) & 1;
	cursor->failed |= size < MIN_ATTR_SIZE || meta->attr_count == PERF_MAX_ATTRS;
	cursor_skip(cursor, size - 48);
	if (cursor->failed)
		return attr;
	if (!meta->attr_count++)
		meta->first = (struct perf_id){ attr, -1 };
	meta->has_tracepoints |= attr.is_tracepoint;
	return attr;
}

static void read_ids(struct perf_meta *meta, struct cursor *cursor, struct perf_attr attr)
{
	cursor->failed |= cursor_left(cursor) / 8 > PERF_MAX_IDS - meta->ids.count;
	while (cursor_left(cursor) >= 8) {
		uint64_t number = cursor_number(cursor, 8);

		cursor->failed |= map_get(&meta->ids, number, 0) != NULL;
		if (cursor->failed)
			return;

		struct perf_id *id = xmalloc(sizeof(*id));

		*id = (struct perf_id){ attr, -1 };
		map_put(&meta->ids, number, 0, id);
	}
}

void perf_read_attr_record(struct perf_meta *meta, struct cursor *body)
{
	struct cursor ahead = *body;

	cursor_skip(&ahead, 4);
	read_ids(meta, body, read_attr(meta, body, cursor_number(&ahead, 4)));
}

void perf_read_tracing_data(struct perf_meta *meta, struct cursor *body)
{
	struct dat_index *index = &meta->index;

	body->failed |= !span_is(cursor_bytes(body, 10), "\x17\x08\x44tracing");
	cursor_string(body);
	cursor_skip(body, 1);

	uint64_t long_size = cursor_number(body, 1), page_size = cursor_number(body, 4);

	body->failed |= (long_size != 4 && long_size != 8) || !is_buffer_page_size(page_size);
	if (body->failed || index->types->ids.count)
		return;
	index->trace->long_size = (unsigned)long_size;
	index->trace->page_size = (unsigned)page_size;
	index_read_headers(index, body); /* samples do not lie in pages, so any layout will do */

	bool is_intact = index_read_ftrace_formats(index, body);

	is_intact &= index_read_formats(index, body);
	/* Version 0.5 ends before the task names. */
	for (int id = SECTION_SYMBOLS; id <= SECTION_TASKS && cursor_left(body) >= 8; id++) {
		uint64_t start = body->at;

		cursor_skip(body, cursor_number(body, id == SECTION_TASKS ? 8 : 4));
		if (!body->failed)
			index->sections[id] = start;
	}
	body->failed |= !is_intact;
}

void perf_read_feature(struct perf_meta *meta, uint64_t feature, struct cursor *body)
{
	struct trace *trace = meta->index.trace;

	if (feature == FEATURE_RELEASE) {
		struct span text = cursor_bytes(body, cursor_number(body, 4));

		snprintf(trace->kernel, sizeof(trace->kernel), "%.*s", (int)text.length, text.text);
	} else if (feature == FEATURE_CPUS) {
		trace->cpu_count = (unsigned)min_u64(cursor_number(body, 4), TRACE_MAX_CPUS);
		meta->online_cpus = cursor_number(body, 4);
	}
}

void perf_read_id_index(struct perf_meta *meta, struct cursor *body)
{
	for (uint64_t count = cursor_number(body, 8); count && !body->failed; count--) {
		struct perf_id *id = map_get(&meta->ids, cursor_number(body, 8), 0);

		cursor_skip(body, 8);

		uint64_t cpu = cursor_number(body, 8), task = cursor_number(body, 8);

		if (!id || body->failed)
			continue;
		id->cpu = cpu < TRACE_MAX_CPUS ? (int32_t)cpu : -1;
		if (!id->attr.is_tracepoint)
			continue;
		meta->has_only_some_tasks |= (uint32_t)task != UINT32_MAX;
		if (id->cpu >= 0 && !meta->is_traced[cpu]) {
			meta->is_traced[cpu] = true;
			meta->traced_cpus++;
		}
	}
}

void perf_read_thread_map(struct perf_meta *meta, struct cursor *body)
{
	if (cursor_number(body, 8))
		meta->has_only_some_tasks |= (uint32_t)cursor_number(body, 8) != UINT32_MAX;
}

void perf_read_cpu_map(struct perf_meta *meta, struct cursor *body)
{
	uint64_t kind = cursor_number(body, 2), count = cursor_number(body, 2);

	if (kind == CPU_MAP_LIST) {
		meta->mapped_cpus = count;
	} else if (kind == CPU_MAP_RANGE) {
		uint64_t first = cursor_number(body, 2);

		meta->mapped_cpus = elapsed(first, cursor_number(body, 2) + 1);
	} else if (kind == CPU_MAP_MASK) {
		uint64_t word_size = cursor_number(body, 2);

		cursor_skip(body, word_size == 8 ? 4 : 0);
		meta->mapped_cpus = 0;
		for (count *= word_size; count && !body->failed; count--)
			meta->mapped_cpus += (uint64_t)__builtin_popcountll(cursor_number(body, 1));
	}
}

bool perf_is_partial(const struct perf_meta *meta)
{
	uint64_t cpus = meta->traced_cpus ? meta->traced_cpus : meta->mapped_cpus;

	return meta->has_only_some_tasks || (cpus && cpus < meta->online_cpus);
}

/* Follows an offset and a size. */
static struct cursor open_place(struct cursor *table)
{
	uint64_t offset = cursor_number(table, 8), size = cursor_number(table, 8);
	struct cursor cursor = cursor_in_file(table->file, offset, size);

	cursor.failed = table->failed;
	return cursor;
}

static void read_attrs(struct perf_meta *meta, struct cursor *attrs, uint64_t entry_size)
{
	while (cursor_left(attrs)) {
		struct perf_attr attr = read_attr(meta, attrs, elapsed(PLACE_SIZE, entry_size));
		struct cursor ids = open_place(attrs);

		read_ids(meta, &ids, attr);
		attrs->failed |= ids.failed;
		cursor_free(&ids);
	}
	if (attrs->failed || !meta->attr_count)
		index_damaged(&meta->index, "the list of events", attrs->at);
}

static void read_features(struct perf_meta *meta, uint64_t features)
{
	struct cursor table = cursor_in_file(&meta->index.file, meta->data_end, UINT64_MAX);

	for (uint64_t feature = 0; feature <= FEATURE_CPUS && !table.failed; feature++) {
		if (!(features >> feature & 1))
			continue;

		struct cursor body = open_place(&table);

		if (feature == FEATURE_TRACING)
			perf_read_tracing_data(meta, &body);
		else
			perf_read_feature(meta, feature, &body);
		if (body.failed)
			index_damaged(&meta->index,
				      feature == FEATURE_TRACING ? "the event formats"
								 : "the facts about the machine",
				      table.failed ? table.at : body.at);
		cursor_free(&body);
	}
	cursor_free(&table);
}

/* The sections that we do not read come last, and a file that is cut there should say so too. */
static void check_end(struct perf_meta *meta, uint64_t features)
{
	const struct dat_file *file = &meta->index.file;
	struct cursor table = cursor_in_file(file, meta->data_end, UINT64_MAX);
	uint64_t end = 0;

	for (; features; features &= features - 1) {
		uint64_t offset = cursor_number(&table, 8);

		end = max_u64(end, offset + cursor_number(&table, 8));
	}
	index_reaches(&meta->index, max_u64(end, table.at));
	if (end > file->size && !meta->index.trace->damage.count)
		trace_damaged(meta->index.trace,
			      "it is cut off at byte %" PRIu64 ", after its events", file->size);
	cursor_free(&table);
}

static int read_file_header(struct perf_meta *meta, struct cursor *header, struct error *error)
{
	const char *name = meta->index.trace->name;
	uint64_t entry_size = cursor_number(header, 8);
	struct cursor attrs = open_place(header);

	meta->data_start = cursor_number(header, 8);
	meta->data_end = meta->data_start + cursor_number(header, 8);
	cursor_skip(header, PLACE_SIZE);

	uint64_t features = cursor_number(header, 8);

	if (!(uint32_t)features) /* a 32-bit big-endian machine has the low word first */
		features >>= 32;
	if (header->failed || meta->data_end < meta->data_start)
		return error_set(error, "%s: byte %" PRIu64 ": the header is cut off or corrupt",
				 name, header->at);
	if (features >> FEATURE_DIRECTORY & 1)
		return error_set(error,
				 "%s: perf record --threads put the samples in other files; "
				 "give the output of `perf script`",
				 name);
	if (meta->data_end == meta->data_start)
		return error_set(
			error, "%s: perf record did not finish, and wrote no event formats", name);
	read_attrs(meta, &attrs, entry_size);
	cursor_free(&attrs);
	read_features(meta, features);
	check_end(meta, features);
	return 0;
}

int perf_read_header(struct perf_meta *meta, struct error *error)
{
	struct dat_index *index = &meta->index;
	struct cursor header = cursor_in_file(&index->file, 0, FILE_HEADER_SIZE);
	int status = 0;

	index->version = 6;
	index->file.swapped = cursor_number(&header, 8) != UINT64_C(0x32454c4946524550);
	index->trace->swapped = index->file.swapped;
	meta->is_pipe = cursor_number(&header, 8) == PIPE_HEADER_SIZE;
	meta->data_start = PIPE_HEADER_SIZE;
	meta->data_end = index->file.size;
	if (!meta->is_pipe)
		status = read_file_header(meta, &header, error);
	cursor_free(&header);
	return status;
}
