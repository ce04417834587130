/* An opened file or pipe, with the first bytes already read so that its format can be told. */
#pragma once

#include <string.h>
#include <sys/types.h>

#include "base/error.h"

enum { INPUT_DAMAGE_SIZE = 96 };

struct input {
	const char *name;
	int fd; /* -1 behind a filter */
	struct filter *filter;
	char damage[INPUT_DAMAGE_SIZE]; /* why the filter ended early, if it did */
	bool is_file;			/* at bottom, so that reading never blocks */
	bool seekable;			/* a regular file, read from its start */
	uint64_t size;			/* if seekable */
	uint64_t position;
	char head[16];
	size_t head_length; /* less than all of `head` only if the input is that short */
};

/* "-" is standard input. Compression and UTF-16 are undone. Fails on a missing, unreadable or empty
 * file. */
int input_open(struct input *input, const char *path, struct error *error);

/* The same for the rest of a file that is open. It has no name, and shares the file's position. */
int input_open_part(struct input *input, int fd, uint64_t offset, struct error *error);

/* Reads on from `position`, starting with the head. 0 at the end, -1 on failure. */
ssize_t input_read(struct input *input, void *data, size_t size, struct error *error);

/* Copies a pipe, of which nothing was read yet, to an unnamed temporary file. */
int input_make_seekable(struct input *input, struct error *error);

/* Another reader of a seekable input, from its start. They share one position in the file. */
int input_reopen(struct input *input, const struct input *original, struct error *error);

static inline bool input_looks_binary(const struct input *input)
{
	return memchr(input->head, '\0', input->head_length);
}

void input_close(struct input *input);
