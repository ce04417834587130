/*
 * Version 7: a chain of options sections points to all else. Its last link, at the end of the
 * file, is the first thing to be cut off, so we also walk the sections from the start.
 */
#include <inttypes.h>

#include "base/map.h"
#include "trace/dat/index.h"
#include "trace/dat/limits.h"

struct walk {
	struct dat_index *index;
	struct map options_seen; /* by offset */
	bool lost_options;
	VECTOR(uint64_t) buffers; /* the offsets of their sections */
};

static void follow_options(struct walk *walk, uint64_t offset)
{
	struct dat_index *index = walk->index;

	for (uint64_t next; offset; offset = next) {
		bool is_new = !map_put(&walk->options_seen, offset, 0, walk);

		if (walk->options_seen.count > DAT_MAX_SECTIONS)
			index->refusal = "sections";
		if (!is_new || index->refusal)
			return;

		struct cursor cursor = section_open(&index->file, offset, SECTION_OPTIONS);

		/* Charged in full, or many small sections could each expand hugely. */
		index->options_size += cursor.storage.capacity;
		if (!options_read(index, &cursor, &next)) {
			index_damaged(index, "its index", offset);
			walk->lost_options = true;
		}
		if (index->options_size > DAT_MAX_OPTIONS_SIZE)
			index->refusal = "options";
		cursor_free(&cursor);
	}
}

static bool is_section(const struct dat_index *index, uint64_t offset, uint64_t id)
{
	struct section section;

	return offset && section_peek(&index->file, offset, &section) && section.id == id;
}

static void visit(struct walk *walk, uint64_t offset, const struct section *section)
{
	struct dat_index *index = walk->index;

	if (section->id == SECTION_OPTIONS && walk->lost_options)
		follow_options(walk, offset);
	else if (section->id == SECTION_BUFFER)
		*vector_push(&walk->buffers) = offset;
	else if (section->id >= SECTION_HEADERS && section->id <= SECTION_LATENCY &&
		 !is_section(index, index->sections[section->id], section->id))
		index->sections[section->id] = offset;
}

/* Returns whether the file is seen to be cut off. Sections need not touch, so junk proves nothing.
 */
static bool walk_sections(struct walk *walk, uint64_t offset)
{
	const struct dat_file *file = &walk->index->file;
	bool wants_strings = false, has_strings = false;
	struct section section;

	for (unsigned count = 0; count < DAT_MAX_SECTIONS; count++) {
		if (!section_peek(file, offset, &section))
			return file->size - offset < 16 && wants_strings && !has_strings;
		if (section.id == SECTION_SPOOL) {
			spool_read(walk->index, section.start);
			return false;
		}
		visit(walk, offset, &section);
		wants_strings |= section.has_name;
		has_strings |= section.id == SECTION_STRINGS;
		if (section.size > file->size - section.start)
			return true;
		offset = section.start + section.size;
		index_reaches(walk->index, offset);
	}
	return false;
}

static bool is_indexed(const struct dat_index *index, uint64_t offset,
		       const struct section *section)
{
	for (size_t i = 0; i < index->buffers.count; i++)
		if (index->buffers.items[i].offset == offset)
			return true;
	for (size_t i = 0; i < index->extents.count; i++)
		if (index->extents.items[i].start - section->start < section->size)
			return true;
	return false;
}

static void recover_buffers(struct walk *walk)
{
	struct dat_index *index = walk->index;
	struct section section;

	for (size_t i = 0; i < walk->buffers.count && !index->refusal; i++) {
		uint64_t offset = walk->buffers.items[i];

		if (!section_peek(&index->file, offset, &section) ||
		    is_indexed(index, offset, &section) || !recover_buffer(index, offset, &section))
			continue;
		trace_damaged(index->trace,
			      "no index describes the events from byte %" PRIu64
			      " on, so their CPU numbers are inferred",
			      offset);
		walk->lost_options = true;
	}
	if (walk->lost_options)
		recover_mark_missing(index);
}

static void read_section(struct dat_index *index, enum section_id id, const char *name,
			 bool (*read)(struct dat_index *, struct cursor *))
{
	if (!index->sections[id])
		return;

	struct cursor cursor = section_open(&index->file, index->sections[id], id);

	if (!read(index, &cursor))
		index_damaged(index, name, index->sections[id]);
	cursor_free(&cursor);
}

static int read_codec(struct dat_index *index, struct cursor *cursor, struct error *error)
{
	static const struct {
		const char *name;
		const char *format;
	} codecs[] = {
		[CODEC_NONE] = { "none", "trace.dat v7" },
		[CODEC_ZSTD] = { "zstd", "trace.dat v7, zstd" },
		[CODEC_ZLIB] = { "zlib", "trace.dat v7, zlib" },
	};
	uint64_t name_at = cursor->at;
	struct span name = cursor_string(cursor);

	for (size_t i = 0; i < ARRAY_SIZE(codecs); i++) {
		if (span_is(name, codecs[i].name)) {
			index->file.codec = (enum codec)i;
			index->trace->format = codecs[i].format;
		}
	}
	if (!index->trace->format && !cursor->failed)
		return error_set(error,
				 "%s: byte %" PRIu64 ": its compression is not zstd, zlib or none",
				 index->trace->name, name_at);
	cursor_string(cursor); /* the library's version */
	return 0;
}

int v7_read(struct dat_index *index, struct cursor *cursor, struct error *error)
{
	if (read_codec(index, cursor, error))
		return -1;

	uint64_t first_options = cursor_number(cursor, 8);
	struct walk walk = { .index = index };

	if (cursor->failed) {
		index_damaged(index, "its header", cursor->at);
		return 0;
	}
	if (!first_options) {
		trace_damaged(index->trace,
			      "byte %" PRIu64 " points to no index: the file is unfinished",
			      cursor->at - 8);
		walk.lost_options = true;
	}
	index->first = cursor->at;
	follow_options(&walk, first_options);
	if (walk_sections(&walk, cursor->at) && !walk.lost_options)
		index_damaged(index, "the end of its last section", index->file.size);
	read_section(index, SECTION_HEADERS, "the page layout", index_read_headers);
	read_section(index, SECTION_FTRACE_FORMATS, "ftrace's formats", index_read_ftrace_formats);
	read_section(index, SECTION_FORMATS, "the event formats", index_read_formats);
	recover_buffers(&walk);
	map_free(&walk.options_seen, NULL);
	free(walk.buffers.items);
	return 0;
}
