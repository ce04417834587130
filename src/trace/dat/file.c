#include "trace/dat/file.h"

#include <errno.h>
#include <unistd.h>

#include "trace/dat/limits.h"
#include "trace/format.h"

enum { WINDOW_SIZE = 32 << 10, SECTION_MAX_ID = 255 };

size_t file_read(const struct dat_file *file, uint64_t offset, void *data, size_t size)
{
	size_t done = 0;

	size = (size_t)min_u64(size, elapsed(offset, file->size));
	while (done < size) {
		ssize_t got =
			pread(file->fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (!got || errno != EINTR)
			break;
	}
	return done;
}

struct cursor cursor_in_file(const struct dat_file *file, uint64_t offset, uint64_t size)
{
	uint64_t end = offset + min_u64(size, elapsed(offset, file->size));

	return (struct cursor){ .file = file, .at = offset, .end = end, .window = span_of("") };
}

struct cursor cursor_in_memory(const struct dat_file *file, struct span bytes)
{
	return (struct cursor){ .file = file, .end = bytes.length, .window = bytes };
}

void cursor_free(struct cursor *cursor)
{
	buf_free(&cursor->storage);
}

static struct span fail(struct cursor *cursor)
{
	cursor->failed = true;
	return span_of("");
}

static struct span peek(struct cursor *cursor, uint64_t size)
{
	if (!size)
		return span_of("");
	if (size > cursor_left(cursor) || size > DAT_MAX_SECTION_SIZE)
		return fail(cursor);
	if (cursor->at < cursor->window_at ||
	    cursor->at + size > cursor->window_at + cursor->window.length) {
		size_t wanted = (size_t)min_u64(max_u64(size, WINDOW_SIZE), cursor_left(cursor));
		char *room = buf_reserve(&cursor->storage, wanted);

		cursor->window_at = cursor->at;
		cursor->window =
			(struct span){ room, file_read(cursor->file, cursor->at, room, wanted) };
		if (cursor->window.length < size)
			return fail(cursor);
	}
	return (struct span){ cursor->window.text + (cursor->at - cursor->window_at),
			      (size_t)size };
}

struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
	struct span bytes = peek(cursor, size);

	cursor->at += bytes.length;
	return bytes;
}

struct span cursor_string(struct cursor *cursor)
{
	struct span text = peek(cursor, min_u64(cursor_left(cursor), DAT_MAX_NAME));
	size_t length = strnlen(text.text, text.length);

	if (length == text.length)
		return fail(cursor);
	cursor->at += length + 1;
	return (struct span){ text.text, length };
}

uint64_t cursor_number(struct cursor *cursor, size_t size)
{
	struct span bytes = cursor_bytes(cursor, size);

	return load_number(bytes.text, bytes.length, cursor->file->swapped);
}

void cursor_skip(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor))
		fail(cursor);
	else
		cursor->at += size;
}

bool cursor_find(struct cursor *cursor, size_t size,
		 bool (*matches)(const void *context, const uint8_t *bytes), const void *context)
{
	for (struct span bytes; (bytes = peek(cursor, size)).length; cursor->at++)
		if (matches(context, (const uint8_t *)bytes.text))
			return true;
	return false;
}

bool section_peek(const struct dat_file *file, uint64_t offset, struct section *section)
{
	uint8_t header[SECTION_HEADER_SIZE];

	if (file_read(file, offset, header, sizeof(header)) < sizeof(header))
		return false;

	uint64_t flags = load_number(header + 2, 2, file->swapped);

	*section = (struct section){
		.id = load_number(header, 2, file->swapped),
		.is_compressed = flags & 1,
		.has_name = load_number(header + 4, 4, file->swapped),
		.start = offset + sizeof(header),
		.size = load_number(header + 8, 8, file->swapped),
	};
	return section->id <= SECTION_MAX_ID && (section->id != SECTION_OPTIONS || section->size);
}

static struct cursor decompress_section(struct cursor *packed)
{
	uint64_t packed_size = cursor_number(packed, 4);
	size_t size = (size_t)cursor_number(packed, 4);
	struct span in = cursor_bytes(packed, min_u64(packed_size, cursor_left(packed)));
	struct cursor cursor = cursor_in_memory(packed->file, span_of(""));
	struct decompressor decoder = { 0 };

	if (packed->failed || size > DAT_MAX_SECTION_SIZE) {
		fail(&cursor);
		return cursor;
	}

	char *out = buf_reserve(&cursor.storage, size);

	if (decode(&decoder, packed->file->codec, in, out, &size) == DECODE_CORRUPT)
		fail(&cursor);
	decompressor_free(&decoder);
	cursor.window = (struct span){ out, size };
	cursor.end = size;
	return cursor;
}

struct cursor section_open(const struct dat_file *file, uint64_t offset, enum section_id id)
{
	struct section section;

	if (!section_peek(file, offset, &section) || section.id != id)
		return (struct cursor){ .file = file, .failed = true };

	struct cursor stored = cursor_in_file(file, section.start, section.size);

	if (!section.is_compressed)
		return stored;

	struct cursor contents = decompress_section(&stored);

	cursor_free(&stored);
	return contents;
}
