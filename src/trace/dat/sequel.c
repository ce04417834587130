#include "trace/dat/sequel.h"

#include "trace/joined.h"
#include "trace/recognise.h"

enum { BLOCK_SIZE = 64 << 10, LONGEST_MAGIC = 16 };

/* Each of these gives the size of the file if it finds nothing. */

static uint64_t find_binary(const struct dat_file *file)
{
	char block[BLOCK_SIZE + LONGEST_MAGIC];

	for (uint64_t at = 1; at < file->size; at += BLOCK_SIZE) {
		struct span bytes = { block, file_read(file, at, block, sizeof(block)) };
		size_t found = joined_find_binary(bytes);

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

int sequel_check(const struct dat_file *file, const char *name, uint64_t end, bool is_damaged,
		 struct error *error)
{
	if (end == file->size && !is_damaged)
		return 0;

	uint64_t sequel = find_sequel(file, end, is_damaged);

	return sequel < file->size ? joined_at_byte(name, sequel, error) : 0;
}
