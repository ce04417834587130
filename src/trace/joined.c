#include "trace/joined.h"

#include <inttypes.h>

#include "trace/dat/file.h"
#include "trace/recognise.h"

#define BYTES(text)                    \
	{                              \
		text, sizeof(text) - 1 \
	}
#define CURE "give each recording as a file of its own"

enum { BLOCK_SIZE = 64 << 10, LONGEST_MAGIC = 16 };

/* Long enough to be looked for anywhere. The tracing data in a perf.data has another version. */
static const struct span binary_magics[] = {
	BYTES("\027\010Dtracing6\0"), BYTES("\027\010Dtracing7\0"),    BYTES("PERFILE2\150\0\0\0"),
	BYTES("PERFILE2\020\0\0\0"),  BYTES("2ELIFREP\0\0\0\0\0\0\0"),
};

/* gzip, zstd and xz. Binary data is full of these, and text has none. */
static const struct span packed_magics[] = {
	BYTES("\x1f\x8b\x08"),
	BYTES("\x28\xb5\x2f\xfd"),
	BYTES("\xfd\x37zXZ\0"),
};

int joined_at_byte(const char *name, uint64_t offset, struct error *error)
{
	return error_set(
		error, "%s: byte %" PRIu64 ": another file starts here, as if joined by cat; " CURE,
		name, offset);
}

int joined_at_line(const char *name, uint64_t number, const char *sign, struct error *error)
{
	return error_set(error,
			 "%s: line %" PRIu64
			 ": another recording starts here (%s), as if joined by "
			 "cat; " CURE,
			 name, number, sign);
}

/* The place of the earliest, or the length. */
static size_t find_any(struct span bytes, const struct span *magics, size_t count)
{
	size_t earliest = bytes.length;

	for (size_t i = 0; i < count; i++) {
		const char *found =
			memmem(bytes.text, bytes.length, magics[i].text, magics[i].length);

		if (found)
			earliest = min_u64(earliest, (size_t)(found - bytes.text));
	}
	return earliest;
}

static bool starts_utf16(struct span line)
{
	return line.length >= 4 && ((!memcmp(line.text, "\xff\xfe", 2) && !line.text[3]) ||
				    (!memcmp(line.text, "\xfe\xff", 2) && !line.text[2]));
}

int joined_check_line(struct span line, const char *name, uint64_t number, struct error *error)
{
	if (memchr(line.text, '\0', line.length) &&
	    find_any(line, binary_magics, ARRAY_SIZE(binary_magics)) < line.length)
		return joined_at_line(name, number, "a binary one", error);
	if (find_any(line, packed_magics, ARRAY_SIZE(packed_magics)) < line.length)
		return joined_at_line(name, number, "a compressed one", error);
	return starts_utf16(line) ? joined_at_line(name, number, "one in UTF-16", error) : 0;
}

/* Each of these gives the size of the file if it finds nothing. */

static uint64_t find_binary(const struct dat_file *file)
{
	char block[BLOCK_SIZE + LONGEST_MAGIC];

	for (uint64_t at = 1; at < file->size; at += BLOCK_SIZE) {
		struct span bytes = { block, file_read(file, at, block, sizeof(block)) };
		size_t found = find_any(bytes, binary_magics, ARRAY_SIZE(binary_magics));

		if (found < bytes.length)
			return at + found;
	}
	return file->size;
}

static bool is_no_padding(const void *context, const uint8_t *bytes)
{
	(void)context;
	return *bytes;
}

static uint64_t skip_padding(const struct dat_file *file, uint64_t from)
{
	struct cursor cursor = cursor_in_file(file, from, UINT64_MAX);
	bool is_found = cursor_find(&cursor, 1, is_no_padding, NULL);

	cursor_free(&cursor);
	return is_found ? cursor.at : file->size;
}

static uint64_t find_closing_text(const struct dat_file *file)
{
	char block[BLOCK_SIZE];

	for (uint64_t end = file->size, start; end; end = start) {
		start = elapsed(sizeof(block), end);

		const char *last =
			memrchr(block, '\0', file_read(file, start, block, (size_t)(end - start)));

		if (last)
			return start + (uint64_t)(last + 1 - block);
	}
	return file->size;
}

static uint64_t find_sequel(const struct dat_file *file, uint64_t end, bool is_damaged)
{
	uint64_t binary = find_binary(file), after = skip_padding(file, end);

	/* A recording that is cut off claims the start of the next as its own. */
	if (binary <= after && binary < file->size)
		return binary;
	if (after < file->size &&
	    recognise_part(file->fd, after, is_damaged ? NULL : advise_any_name))
		return after;
	if (binary < file->size)
		return binary;

	uint64_t text = find_closing_text(file);

	return text < file->size && recognise_part(file->fd, text, NULL) ? text : file->size;
}

int joined_check_file(const struct dat_file *file, const char *name, uint64_t end, bool is_damaged,
		      struct error *error)
{
	if (end == file->size && !is_damaged)
		return 0;

	uint64_t sequel = find_sequel(file, end, is_damaged);

	return sequel < file->size ? joined_at_byte(name, sequel, error) : 0;
}
