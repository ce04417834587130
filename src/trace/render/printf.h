/* The kernel's printf, one conversion at a time. It differs from the C library's in many details.
 */
#pragma once

#include "trace/event.h"
#include "trace/render/digits.h"

enum {
	NOT_GIVEN = -1,
	FROM_ARGUMENT = -2,
	MAX_WIDTH = 8192,
	/* Rendering stops once a payload is this long. The kernel's own limit is two pages. */
	MAX_PAYLOAD = 1 << 18,
};

struct conversion {
	char letter;	   /* one of "diuoxXcsp%" */
	char extension[8]; /* what follows %p */
	uint8_t size;	   /* of the argument, in bytes */
	bool left, zeros, alternate;
	char plus; /* what stands before a positive number: '+', ' ' or nothing */
	int width;
	int precision;
};

/* `text` is just past the '%'. Returns what follows the conversion, or NULL if there is none. */
const char *conversion_parse(const char *text, unsigned long_size, struct conversion *conversion);

/* Fill in a `*`. */
void conversion_set_width(struct conversion *conversion, uint64_t argument);
void conversion_set_precision(struct conversion *conversion, uint64_t argument);

static inline bool conversion_is_signed(const struct conversion *conversion)
{
	return conversion->letter == 'd' || conversion->letter == 'i';
}

/* Whether this kind of %p shows what the pointer points to, and in a way that we know. */
bool conversion_reads_memory(const struct conversion *conversion);

/* Any conversion that takes a number or shows an address: not %s, nor those that read memory. */
void convert_number(struct buf *out, struct trace *trace, const struct conversion *conversion,
		    uint64_t value);
void convert_address(struct buf *out, struct trace *trace, const struct conversion *conversion,
		     uint64_t address);
void convert_memory(struct buf *out, const struct trace *trace, const struct conversion *conversion,
		    struct span bytes);

/* Applies the precision and width to the text from `start` on. */
void convert_tail(struct buf *out, size_t start, const struct conversion *conversion);

static inline void add_hex(struct buf *out, uint64_t value, unsigned least_digits)
{
	char *end = put_hex(buf_reserve(out, DIGITS_ROOM), value, least_digits);

	out->length = (size_t)(end - out->data);
}

static inline void add_0x(struct buf *out, uint64_t value)
{
	buf_add(out, "0x", 2);
	add_hex(out, value, 1);
}

void add_hex_bytes(struct buf *out, struct span bytes, const char *separator);

/* {0x1,0x2} */
void add_array(struct buf *out, struct span bytes, size_t item_size, bool swapped);

/* 00000000,0000000f */
void add_bitmap(struct buf *out, const struct trace *trace, struct span bytes, size_t bits);

/* The constant string at an address, or else the address. */
void add_kernel_string(struct buf *out, struct trace *trace, uint64_t address);

enum symbol_style { SYMBOL_NAME, SYMBOL_MODULE, SYMBOL_OFFSET }; /* each adds to the last */

void add_symbol(struct buf *out, struct trace *trace, uint64_t address, enum symbol_style style);
