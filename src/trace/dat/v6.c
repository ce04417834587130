/* Version 6: the parts follow each other, and a table of each CPU's data comes before the data. */
#include "trace/dat/index.h"

enum { MARKER_SIZE = 10, MAX_CLOCK_LIST = 1024 };

static bool is_marker(const void *marker, const uint8_t *bytes)
{
	return !memcmp(marker, bytes, MARKER_SIZE);
}

static bool take_marker(struct cursor *cursor, const char *marker)
{
	if (cursor_left(cursor) < MARKER_SIZE)
		return false;

	struct span bytes = cursor_bytes(cursor, MARKER_SIZE);

	if (bytes.length && is_marker(marker, (const uint8_t *)bytes.text))
		return true;
	cursor->at -= bytes.length;
	return false;
}

static void skip_table(struct dat_index *index, struct cursor *cursor, enum section_id id,
		       size_t size_size)
{
	uint64_t start = cursor->at;

	cursor_skip(cursor, cursor_number(cursor, size_size));
	if (!cursor->failed)
		index->sections[id] = start;
}

/* Reads all that comes before the first table of CPUs. Returns the part that stops it, or NULL. */
static const char *read_metadata(struct dat_index *index, struct cursor *cursor)
{
	uint64_t start = cursor->at, unused;

	if (!index_read_headers(index, cursor) && !cursor->failed)
		index_damaged(index, "the page layout", start);
	if (cursor->failed)
		return "the page layout";
	start = cursor->at;

	bool is_intact = index_read_ftrace_formats(index, cursor);

	is_intact &= index_read_formats(index, cursor);
	if (cursor->failed)
		return "the event formats";
	if (!is_intact)
		index_damaged(index, "the event formats", start);
	skip_table(index, cursor, SECTION_SYMBOLS, 4);
	skip_table(index, cursor, SECTION_PRINTK, 4);
	skip_table(index, cursor, SECTION_TASKS, 8);
	if (cursor->failed)
		return "the symbols and task names";

	uint64_t cpus = cursor_number(cursor, 4);

	if (take_marker(cursor, "options  ") && !options_read(index, cursor, &unused))
		return "the options";
	if (take_marker(cursor, "latency  "))
		index->sections[SECTION_LATENCY] = cursor->at;
	else if (!take_marker(cursor, "flyrecord"))
		return "the index";
	if (cpus > TRACE_MAX_CPUS)
		index->refusal = "CPUs";
	else
		index->trace->cpu_count = (unsigned)cpus;
	return NULL;
}

static void read_cpus(struct dat_index *index, struct cursor *cursor, uint32_t buffer)
{
	struct extent extent = { .buffer = buffer, .page_size = index_default_page_size(index) };

	for (; extent.cpu < index->trace->cpu_count; extent.cpu++) {
		uint64_t entry_at = cursor->at;

		extent.start = cursor_number(cursor, 8);
		extent.end = extent.start + cursor_number(cursor, 8);
		if (cursor->failed || extent.end < extent.start) {
			index_damaged(index, "the index", entry_at);
			index_add_missing(index, (int32_t)extent.cpu);
		} else if (extent.end > extent.start) {
			index_add_extent(index, extent);
		}
	}
}

static void read_clock(struct dat_index *index, struct cursor *cursor)
{
	uint64_t size = cursor_number(cursor, 8);

	if (size <= MAX_CLOCK_LIST)
		options_set_clock(index, cursor_bytes(cursor, size));
}

static void read_buffer(struct dat_index *index, struct cursor *cursor, uint32_t buffer)
{
	bool is_first_with_data = !index->extents.count;

	read_cpus(index, cursor, buffer);
	if (index->has_clock_option && is_first_with_data)
		read_clock(index, cursor);
	index_reaches(index, cursor->at);
}

static void read_instance(struct dat_index *index, uint32_t buffer)
{
	uint64_t offset = index->buffers.items[buffer].offset;
	struct cursor cursor = cursor_in_file(&index->file, offset, UINT64_MAX);

	if (take_marker(&cursor, "flyrecord")) {
		read_buffer(index, &cursor, buffer);
	} else {
		index_damaged(index, "the index of an instance", offset);
		index_add_missing(index, -1);
	}
	cursor_free(&cursor);
}

/* The entries of a table go on for as long as each CPU's data follows the last one's. */
static unsigned count_cpus(const struct dat_index *index, uint64_t table)
{
	struct cursor cursor = cursor_in_file(&index->file, table, UINT64_MAX);
	uint64_t end = table;
	unsigned count = 0;

	for (; count < TRACE_MAX_CPUS; count++) {
		uint64_t start = cursor_number(&cursor, 8);

		if (start < end || start - end > index_default_page_size(index) ||
		    start % index->trace->page_size)
			break;
		end = start + cursor_number(&cursor, 8);
	}
	cursor_free(&cursor);
	return count;
}

/* Looks for the first table of CPUs. Its count and the options, with any instances, are lost. */
static bool find_table(struct dat_index *index, struct cursor *cursor, uint64_t from)
{
	cursor->failed = false;
	cursor->at = from;
	index_add_missing(index, -1);
	if (!cursor_find(cursor, MARKER_SIZE, is_marker, "flyrecord"))
		return false;
	cursor_skip(cursor, MARKER_SIZE);
	index->trace->cpu_count = count_cpus(index, cursor->at);
	return true;
}

void v6_read(struct dat_index *index, struct cursor *cursor)
{
	uint64_t start = cursor->at;
	const char *damaged = read_metadata(index, cursor);

	index->trace->format = "trace.dat v6";
	if (index->sections[SECTION_LATENCY])
		return;
	if (damaged) {
		index_damaged(index, damaged, cursor->at);
		if (!find_table(index, cursor, start))
			return;
	}
	read_buffer(index, cursor, 0);
	for (uint32_t i = 1; i < index->buffers.count; i++)
		if (index->buffers.items[i].offset)
			read_instance(index, i);
}
