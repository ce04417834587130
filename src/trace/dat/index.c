#include "trace/dat/index.h"

#include <inttypes.h>

#include "trace/dat/limits.h"

enum { MAGIC_SIZE = 10, FORMAT_SIZE_SIZE = 8 };

bool is_buffer_page_size(uint64_t size)
{
	return size >= DAT_MIN_PAGE_SIZE && size <= DAT_MAX_PAGE_SIZE && !(size & (size - 1));
}

uint32_t index_default_page_size(const struct dat_index *index)
{
	uint32_t described = is_buffer_page_size(index->layout.size) ? index->layout.size : 0;

	return (uint32_t)max_u64(described, index->trace->page_size);
}

uint32_t index_buffer(struct dat_index *index, struct span name)
{
	for (uint32_t i = 0; i < index->buffers.count; i++)
		if (span_is(name, index->buffers.items[i].name))
			return i;
	if (index->buffers.count == DAT_MAX_BUFFERS)
		index->refusal = "buffers";
	else
		*vector_push(&index->buffers) =
			(struct dat_buffer){ xstrndup(name.text, name.length), 0 };
	return (uint32_t)index->buffers.count - 1;
}

void index_add_extent(struct dat_index *index, struct extent extent)
{
	if (index->extents.count == DAT_MAX_STREAMS || extent.cpu >= TRACE_MAX_CPUS) {
		index->refusal = "CPUs";
		return;
	}
	*vector_push(&index->extents) = extent;
	if (extent.cpu >= index->trace->cpu_count)
		index->trace->cpu_count = extent.cpu + 1;
}

void index_add_missing(struct dat_index *index, int32_t cpu)
{
	/* Once any CPU may be missing, more entries add nothing. */
	if (index->missing_cpus.count && index->missing_cpus.items[0] < 0)
		return;
	if (cpu < 0 || index->missing_cpus.count == DAT_MAX_STREAMS) {
		index->missing_cpus.count = 0;
		cpu = -1;
	}
	*vector_push(&index->missing_cpus) = cpu;
}

void index_damaged(struct dat_index *index, const char *part, uint64_t offset)
{
	if (offset >= index->file.size)
		trace_damaged(index->trace, "the file is cut off at byte %" PRIu64 ", before %s",
			      index->file.size, part);
	else
		trace_damaged(index->trace, "it is cut off or corrupt in %s, at byte %" PRIu64,
			      part, offset);
}

static struct span read_named_text(struct cursor *cursor, const char *name)
{
	if (!span_is(cursor_string(cursor), name))
		cursor->failed = true;
	return cursor_bytes(cursor, cursor_number(cursor, 8));
}

bool index_read_headers(struct dat_index *index, struct cursor *cursor)
{
	bool is_parsed = page_layout_parse(&index->layout, read_named_text(cursor, "header_page"));

	/* The file's own long size is trace-cmd's, which may be 32-bit on a 64-bit kernel. */
	index->trace->long_size = index->layout.long_size;
	read_named_text(cursor, "header_event");
	return is_parsed && !cursor->failed;
}

static bool read_system(struct dat_index *index, struct cursor *cursor, struct span system)
{
	uint64_t count = cursor_number(cursor, 4);
	bool is_intact = true;

	cursor->failed |= count > DAT_MAX_FORMATS;
	while (count-- && !cursor->failed) {
		uint64_t size = cursor_number(cursor, FORMAT_SIZE_SIZE);

		cursor->failed |= size > DAT_MAX_FORMAT_SIZE;
		/* trace-cmd stores an empty format for an event that vanished as it looked. */
		if (size)
			is_intact &= types_add(index->types, system, cursor_bytes(cursor, size));
	}
	return is_intact && !cursor->failed;
}

bool index_read_ftrace_formats(struct dat_index *index, struct cursor *cursor)
{
	return read_system(index, cursor, span_of("ftrace"));
}

bool index_read_formats(struct dat_index *index, struct cursor *cursor)
{
	uint64_t count = cursor_number(cursor, 4);
	struct buf system = { 0 };
	bool is_intact = true;

	cursor->failed |= count > DAT_MAX_FORMATS;
	while (count-- && !cursor->failed) {
		struct span name = cursor_string(cursor);

		system.length = 0;
		buf_add(&system, name.text, name.length);
		is_intact &= read_system(index, cursor, buf_span(&system));
	}
	buf_free(&system);
	return is_intact && !cursor->failed;
}

const struct table_section table_sections[] = {
	[TABLE_TASKS] = { SECTION_TASKS, 8, "the task names" },
	[TABLE_SYMBOLS] = { SECTION_SYMBOLS, 4, "the kernel's symbols" },
	[TABLE_STRINGS] = { SECTION_PRINTK, 4, "the kernel's strings" },
};

static bool load_part(struct dat_index *index, enum trace_table table, uint64_t offset,
		      struct buf *out)
{
	struct cursor cursor =
		index->version == 6 ? cursor_in_file(&index->file, offset, UINT64_MAX)
				    : section_open(&index->file, offset, table_sections[table].id);
	struct span text =
		cursor_bytes(&cursor, cursor_number(&cursor, table_sections[table].size_size));

	buf_add(out, text.text, text.length);
	if (cursor.failed)
		index_damaged(index, table_sections[table].name, offset);
	cursor_free(&cursor);
	return !cursor.failed;
}

bool index_load_table(struct dat_index *index, enum trace_table table, struct buf *out)
{
	const struct offsets *parts = &index->spool.tables[table];
	uint64_t offset = index->sections[table_sections[table].id];
	bool has_any = offset && load_part(index, table, offset, out);

	for (size_t i = 0; i < parts->count && out->length < DAT_MAX_SECTION_SIZE; i++)
		has_any |= load_part(index, table, parts->items[i], out);
	return has_any;
}

static int read_start(struct dat_index *index, struct cursor *cursor, struct error *error)
{
	struct trace *trace = index->trace;

	cursor_skip(cursor, MAGIC_SIZE);

	struct span version = cursor_string(cursor);

	index->version = span_is(version, "6") ? 6 : span_is(version, "7") ? 7 : 0;
	if (!cursor->failed && !index->version)
		return error_set(error, "%s: byte %d: only trace.dat versions 6 and 7 can be read",
				 trace->name, MAGIC_SIZE);

	uint64_t byte_order_at = cursor->at;
	uint64_t big_endian = cursor_number(cursor, 1);

	index->file.swapped = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	trace->swapped = index->file.swapped;
	trace->long_size = (unsigned)cursor_number(cursor, 1);
	trace->page_size = (unsigned)cursor_number(cursor, 4);
	if (cursor->failed)
		return error_set(error,
				 "%s: the file is cut off at byte %" PRIu64 ", in its header",
				 trace->name, index->file.size);
	if (big_endian > 1 || (trace->long_size != 4 && trace->long_size != 8) ||
	    !is_buffer_page_size(trace->page_size))
		return error_set(error,
				 "%s: byte %" PRIu64 ": the header is corrupt "
				 "(byte order %" PRIu64 ", long size %u, page size %u)",
				 trace->name, byte_order_at, big_endian, trace->long_size,
				 trace->page_size);
	index->layout = (struct page_layout){ .swapped = trace->swapped,
					      .long_size = trace->long_size,
					      .data_offset = 8 + trace->long_size };
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

/* No byte may be read as two CPUs' data, whatever a corrupt index says. */
static void separate_extents(struct dat_index *index)
{
	struct extent *extents = index->extents.items;
	uint64_t page_set = 0;

	if (!extents)
		return;
	qsort(extents, index->extents.count, sizeof(*extents), by_start);
	for (size_t i = 0; i < index->extents.count; i++) {
		page_set += extents[i].page_size;
		index_reaches(index, extents[i].end);
		if (i + 1 == index->extents.count || extents[i].chunks ||
		    extents[i].end <= extents[i + 1].start)
			continue;
		trace_damaged(index->trace, "the data of CPUs %u and %u overlap at byte %" PRIu64,
			      extents[i].cpu, extents[i + 1].cpu, extents[i + 1].start);
		extents[i].end = extents[i + 1].start;
		index_add_missing(index, -1);
	}
	if (page_set > DAT_MAX_PAGE_SET)
		index->refusal = "CPUs with pages of that size";
}

int index_read(struct dat_index *index, struct error *error)
{
	struct cursor cursor = cursor_in_file(&index->file, 0, UINT64_MAX);
	const char *name = index->trace->name;
	int status = read_start(index, &cursor, error);

	index_buffer(index, span_of(""));
	if (!status && index->version == 6)
		v6_read(index, &cursor);
	else if (!status)
		status = v7_read(index, &cursor, error);
	cursor_free(&cursor);
	if (status)
		return -1;
	separate_extents(index);
	if (index->refusal)
		return error_set(error, "%s: it claims more %s than can be read", name,
				 index->refusal);

	uint64_t latency = index->sections[SECTION_LATENCY];

	if (latency && !index->extents.count)
		return error_set(error,
				 "%s: byte %" PRIu64 ": it holds a latency tracer's text, not "
				 "events; `trace-cmd report` prints it",
				 name, latency);
	if (latency)
		trace_damaged(index->trace,
			      "a latency tracer's text at byte %" PRIu64 " is left out", latency);
	return 0;
}

void index_free(struct dat_index *index)
{
	for (size_t i = 0; i < index->buffers.count; i++)
		free(index->buffers.items[i].name);
	free(index->buffers.items);
	free(index->extents.items);
	free(index->stats.items);
	free(index->missing_cpus.items);
	spool_free(&index->spool);
	clock_free_samples(&index->clock);
}
