#include "trace/text/lines.h"

#include <inttypes.h>

enum { BLOCK_SIZE = 128 << 10 };

static int refill(struct lines *lines, struct error *error)
{
	struct buf *block = &lines->block;

	block->length -= lines->next;
	if (lines->next)
		memmove(block->data, block->data + lines->next, block->length);
	lines->next = 0;
	if (block->length > LINES_MAX_LENGTH)
		return error_set(error, "%s: line %" PRIu64 " is longer than the limit of %d MiB",
				 lines->input.name, lines->number + 1, LINES_MAX_LENGTH >> 20);

	ssize_t got = input_read(&lines->input, buf_reserve(block, BLOCK_SIZE), BLOCK_SIZE, error);

	if (got < 0)
		return -1;
	block->length += (size_t)got;
	lines->at_end = !got;
	return 0;
}

int lines_next(struct lines *lines, struct span *line, struct error *error)
{
	const char *newline = NULL;
	size_t searched = 0;

	for (;;) {
		size_t held = lines->block.length - lines->next;

		if (held > searched)
			newline = memchr(lines->block.data + lines->next + searched, '\n',
					 held - searched);
		if (likely(newline) || lines->at_end)
			break;
		searched = held;
		if (refill(lines, error))
			return -1;
	}
	if (!newline && lines->next == lines->block.length)
		return 0;

	line->text = lines->block.data + lines->next;
	line->length = newline ? (size_t)(newline - line->text) : lines->block.length - lines->next;
	lines->next += line->length + (newline != NULL);
	lines->unterminated = !newline;
	lines->number++;
	while (line->length && line->text[line->length - 1] == '\r')
		line->length--;
	return 1;
}

void lines_close(struct lines *lines)
{
	input_close(&lines->input);
	buf_free(&lines->block);
}
