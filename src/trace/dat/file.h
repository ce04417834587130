/* Bytes and numbers from a trace.dat, none of which is trusted. */
#pragma once

#include "base/buf.h"
#include "trace/dat/codec.h"

/* Fixed once the header is read, so that threads can share it. */
struct dat_file {
	int fd;
	uint64_t size;
	bool swapped;
	enum codec codec;
};

/* Returns how many bytes could be read. Those that the disk cannot give count as cut off. */
size_t file_read(const struct dat_file *file, uint64_t offset, void *data, size_t size);

/* Reads on through the file or through memory. After a failure it gives only zeros and "". */
struct cursor {
	const struct dat_file *file;
	uint64_t at;
	uint64_t end;
	bool failed; /* `at` then stays where it went wrong */
	struct span window;
	uint64_t window_at;
	struct buf storage;
};

struct cursor cursor_in_file(const struct dat_file *file, uint64_t offset, uint64_t size);
struct cursor cursor_in_memory(const struct dat_file *file, struct span bytes);
void cursor_free(struct cursor *cursor);

static inline uint64_t cursor_left(const struct cursor *cursor)
{
	return cursor->failed ? 0 : elapsed(cursor->at, cursor->end);
}

/* The spans are good until the next call. A string's span leaves its NUL out. */
struct span cursor_bytes(struct cursor *cursor, uint64_t size);
struct span cursor_string(struct cursor *cursor);
uint64_t cursor_number(struct cursor *cursor, size_t size);
void cursor_skip(struct cursor *cursor, uint64_t size);

/* Moves to the next place where `matches` accepts `size` bytes. False if there is none. */
bool cursor_find(struct cursor *cursor, size_t size,
		 bool (*matches)(const void *context, const uint8_t *bytes), const void *context);

/* The ids of version 7's sections. The option that points to a section has the same id. */
enum section_id {
	SECTION_OPTIONS = 0,
	SECTION_BUFFER = 3,
	SECTION_STRINGS = 15,
	SECTION_HEADERS = 16,
	SECTION_FTRACE_FORMATS = 17,
	SECTION_FORMATS = 18,
	SECTION_SYMBOLS = 19,
	SECTION_PRINTK = 20,
	SECTION_TASKS = 21,
	SECTION_LATENCY = 22,
	/* Ours, and only in a spool. */
	SECTION_SPOOL = 200,
	SECTION_SPOOL_PAGES = 201,
	SECTION_SPOOL_TIME = 202,
};

enum { SECTION_HEADER_SIZE = 16 };

enum option_id {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
};

struct section {
	uint64_t id;
	bool is_compressed;
	bool has_name;
	uint64_t start; /* of its contents */
	uint64_t size;	/* as it claims */
};

/* False if the header is cut off, or could not be a section's. */
bool section_peek(const struct dat_file *file, uint64_t offset, struct section *section);

/* As much of the contents as can be had, decompressed. The cursor has failed if that is nothing. */
struct cursor section_open(const struct dat_file *file, uint64_t offset, enum section_id id);
