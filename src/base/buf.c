#include "base/buf.h"

#include <stdio.h>

#include "base/alloc.h"

void buf_grow(struct buf *buf, size_t extra)
{
	size_t needed = buf->length + extra + 1;

	buf->capacity = needed > buf->capacity * 2 ? needed + 63 : buf->capacity * 2;
	buf->data = xrealloc(buf->data, buf->capacity, 1);
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf_addv(struct buf *buf, const char *format, va_list args)
{
	char *end = buf_reserve(buf, 63);
	size_t room = buf->capacity - buf->length;
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(end, room, format, args);

	if (length > 0 && (size_t)length >= room)
		vsnprintf(buf_reserve(buf, (size_t)length), (size_t)length + 1, format, again);
	va_end(again);
	if (length > 0)
		buf->length += (size_t)length;
}

void buf_addf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_addv(buf, format, args);
	va_end(args);
}

void buf_add_decimal(struct buf *buf, uint64_t value)
{
	char digits[20];
	size_t at = sizeof(digits);

	do {
		digits[--at] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	buf_add(buf, digits + at, sizeof(digits) - at);
}
