/* A growing run of bytes. Zeroed is empty. */
#pragma once

#include <stdarg.h>

#include "base/util.h"

struct buf {
	char *data;
	size_t length;
	size_t capacity;
};

void buf_grow(struct buf *buf, size_t extra);
void buf_free(struct buf *buf);

/* Room for `extra` bytes and a NUL. The caller writes there and adds to `length`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
	if (unlikely(!buf->data || buf->capacity - buf->length <= extra))
		buf_grow(buf, extra);
	return buf->data + buf->length;
}

static inline void buf_add(struct buf *buf, const void *data, size_t length)
{
	if (!length)
		return;
	memcpy(buf_reserve(buf, length), data, length);
	buf->length += length;
}

static inline void buf_addc(struct buf *buf, char c)
{
	*buf_reserve(buf, 1) = c;
	buf->length++;
}

static inline void buf_adds(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_fill(struct buf *buf, char c, size_t count)
{
	memset(buf_reserve(buf, count), c, count);
	buf->length += count;
}

/* The contents as a C string, good until the next change. */
static inline char *buf_string(struct buf *buf)
{
	*buf_reserve(buf, 0) = '\0';
	return buf->data;
}

static inline struct span buf_span(const struct buf *buf)
{
	return (struct span){ buf->data ? buf->data : "", buf->length };
}

void buf_addf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_addv(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
void buf_add_decimal(struct buf *buf, uint64_t value);
