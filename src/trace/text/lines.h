/* An input as lines, without their endings. */
#pragma once

#include "trace/text/prefetch.h"

enum { LINES_MAX_LENGTH = 16 << 20 };

struct lines {
	struct input input;
	struct prefetch prefetch;
	uint64_t bytes_read;
	struct buf block;
	size_t next;	   /* where the next line starts in the block */
	bool at_end;	   /* the block holds the rest of the input */
	bool unterminated; /* the line just returned had no newline */
	uint64_t number;   /* of that line, from 1 */
};

/* What has been read and not yet given. It may end inside a line. */
static inline struct span lines_ahead(const struct lines *lines)
{
	return (struct span){ buf_span(&lines->block).text + lines->next,
			      lines->block.length - lines->next };
}

/* Gives the line that ends at `newline`, or with the input if that is NULL. */
static inline struct span lines_take(struct lines *lines, const char *newline)
{
	struct span line = lines_ahead(lines);

	if (newline)
		line.length = (size_t)(newline - line.text);
	lines->next += line.length + (newline != NULL);
	lines->unterminated = !newline;
	lines->number++;
	while (line.length && unlikely(line.text[line.length - 1] == '\r'))
		line.length--;
	return line;
}

/* Reads until a newline lies ahead, where none does, or to the end. */
int lines_read_on(struct lines *lines, struct error *error);

/* 1 and a line that is good until the next call, 0 at the end, or -1. */
static inline int lines_next(struct lines *lines, struct span *line, struct error *error)
{
	struct span ahead = lines_ahead(lines);
	const char *newline = memchr(ahead.text, '\n', ahead.length);

	if (unlikely(!newline)) {
		if (lines_read_on(lines, error))
			return -1;
		ahead = lines_ahead(lines);
		if (!ahead.length)
			return 0;
		newline = memchr(ahead.text, '\n', ahead.length);
	}
	*line = lines_take(lines, newline);
	return 1;
}

/* The next call gives that line again. Only straight after it was given. */
static inline void lines_put_back(struct lines *lines, struct span line)
{
	lines->next = (size_t)(line.text - lines->block.data);
	lines->number--;
}

/* Adds to what lies ahead, or sets `at_end`. It starts no thread, so the struct may still move. */
int lines_read_ahead(struct lines *lines, struct error *error);

static inline void lines_pass_over(struct lines *lines, size_t bytes, uint64_t newlines)
{
	lines->next += bytes;
	lines->number += newlines;
}

/* Gives -1. */
int lines_refuse_long(const struct lines *lines, uint64_t number, struct error *error);

void lines_close(struct lines *lines);
