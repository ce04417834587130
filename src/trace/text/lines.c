#include "trace/text/lines.h"

#include <inttypes.h>

enum { BLOCK_SIZE = 128 << 10, WORTH_A_THREAD = 2 << 20 };

static void drop_given(struct lines *lines)
{
	struct buf *block = &lines->block;

	block->length -= lines->next;
	if (lines->next)
		memmove(block->data, block->data + lines->next, block->length);
	lines->next = 0;
}

static ssize_t read_here(struct lines *lines, struct error *error)
{
	drop_given(lines);

	ssize_t got =
		input_read(&lines->input, buf_reserve(&lines->block, BLOCK_SIZE + LINES_SLACK),
			   BLOCK_SIZE, error);

	lines->block.length += got > 0 ? (size_t)got : 0;
	return got;
}

static ssize_t take_prefetched(struct lines *lines, struct error *error)
{
	ssize_t got = prefetch_wait(&lines->prefetch, error);
	struct buf fresh = lines->prefetch.block;
	struct span rest = lines_ahead(lines);

	if (got <= 0)
		return got;
	if (likely(rest.length <= PREFETCH_ROOM)) {
		lines->next = PREFETCH_ROOM - rest.length;
		memset(fresh.data, '\n', lines->next);
		memcpy(fresh.data + lines->next, rest.text, rest.length);
		lines->prefetch.block = lines->block;
		lines->block = fresh;
	} else {
		drop_given(lines);
		buf_add(&lines->block, fresh.data + PREFETCH_ROOM, (size_t)got);
		buf_reserve(&lines->block, LINES_SLACK);
	}
	prefetch_resume(&lines->prefetch);
	return got;
}

int lines_read_ahead(struct lines *lines, struct error *error)
{
	ssize_t got =
		lines->prefetch.input ? take_prefetched(lines, error) : read_here(lines, error);

	if (got < 0)
		return -1;
	lines->bytes_read += (uint64_t)got;
	lines->at_end = !got;
	return 0;
}

int lines_refuse_long(const struct lines *lines, uint64_t number, struct error *error)
{
	return error_set(error, "%s: line %" PRIu64 " is longer than the limit of %d MiB",
			 lines->input.name, number, LINES_MAX_LENGTH >> 20);
}

static int refill(struct lines *lines, struct error *error)
{
	if (lines_ahead(lines).length > LINES_MAX_LENGTH)
		return lines_refuse_long(lines, lines->number + 1, error);
	if (lines_read_ahead(lines, error))
		return -1;
	if (!lines->prefetch.input && !lines->at_end && lines->input.is_file &&
	    lines->input.position > WORTH_A_THREAD)
		prefetch_start(&lines->prefetch, &lines->input);
	return 0;
}

int lines_read_on(struct lines *lines, struct error *error)
{
	const char *newline = NULL;

	while (!newline && !lines->at_end) {
		size_t searched = lines_ahead(lines).length;

		if (refill(lines, error))
			return -1;

		struct span ahead = lines_ahead(lines);

		newline = memchr(ahead.text + searched, '\n', ahead.length - searched);
	}
	return 0;
}

void lines_close(struct lines *lines)
{
	prefetch_stop(&lines->prefetch);
	input_close(&lines->input);
	buf_free(&lines->block);
}
