/* The kinds of %p that show what the pointer points to. */
#include "trace/format.h"
#include "trace/render/printf.h"

enum { FAMILY_INET = 2, FAMILY_INET6 = 10, MAX_HEX_BYTES = 64 };

void add_hex_bytes(struct buf *out, struct span bytes, const char *separator)
{
	for (size_t i = 0; i < bytes.length; i++) {
		if (i)
			buf_adds(out, separator);
		add_hex(out, (uint8_t)bytes.text[i], 2);
	}
}

void add_array(struct buf *out, struct span bytes, size_t item_size, bool swapped)
{
	buf_addc(out, '{');
	for (size_t at = 0; at + item_size <= bytes.length; at += item_size) {
		if (at)
			buf_addc(out, ',');
		add_0x(out, load_number(bytes.text + at, item_size, swapped));
	}
	buf_addc(out, '}');
}

static bool is_big_endian(const struct trace *trace)
{
	return (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != trace->swapped;
}

/* A bitmap is an array of longs. */
static bool bit_is_set(const struct trace *trace, struct span bytes, size_t bit)
{
	size_t at = is_big_endian(trace) ? (bit / 8) ^ (trace->long_size - 1) : bit / 8;

	return at < bytes.length && (uint8_t)bytes.text[at] >> bit % 8 & 1;
}

void add_bitmap(struct buf *out, const struct trace *trace, struct span bytes, size_t bits)
{
	while (bits) {
		unsigned count = (unsigned)(bits - 1) % 32 + 1;
		uint32_t group = 0;

		for (unsigned i = 0; i < count; i++)
			group = group << 1 | bit_is_set(trace, bytes, --bits);
		add_hex(out, group, (count + 3) / 4);
		if (bits)
			buf_addc(out, ',');
	}
}

/* 0-3,8 */
static void add_bit_list(struct buf *out, const struct trace *trace, struct span bytes, size_t bits)
{
	size_t start = out->length;

	for (size_t bit = 0; bit < bits; bit++) {
		size_t first = bit;

		if (!bit_is_set(trace, bytes, bit))
			continue;
		while (bit + 1 < bits && bit_is_set(trace, bytes, bit + 1))
			bit++;
		if (out->length > start)
			buf_addc(out, ',');
		buf_add_decimal(out, first);
		if (bit > first) {
			buf_addc(out, '-');
			buf_add_decimal(out, bit);
		}
	}
}

static uint64_t network_number(const uint8_t *bytes, size_t size)
{
	return load_number(bytes, size, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
}

static void add_ip4(struct buf *out, const uint8_t *address, bool padded, bool reversed)
{
	char *to = buf_reserve(out, DIGITS_ROOM);

	for (size_t i = 0; i < 4; i++) {
		uint8_t part = address[reversed ? 3 - i : i];

		to = padded ? put_digits(to, part, 3) : put_decimal(to, part);
		*to++ = '.';
	}
	out->length = (size_t)(to - 1 - out->data);
}

/* RFC 5952. Mapped and ISATAP addresses end in their IPv4 address. */
static void add_short_ip6(struct buf *out, const uint8_t *address)
{
	uint64_t marker = network_number(address + 8, 4);
	bool has_ip4 = (marker == 0xffff && !network_number(address, 8)) ||
		       (marker & ~UINT64_C(0x02000000)) == 0x5efe;
	size_t groups = has_ip4 ? 6 : 8, gap_at = groups, gap_length = 1;

	for (size_t i = 0, run = 0; i < groups; i++) {
		run = network_number(address + i * 2, 2) ? 0 : run + 1;
		if (run > gap_length) {
			gap_length = run;
			gap_at = i + 1 - run;
		}
	}
	for (size_t i = 0; i < groups; i++) {
		if (i == gap_at) {
			buf_adds(out, i ? ":" : "::");
			i += gap_length - 1;
			continue;
		}
		add_hex(out, network_number(address + i * 2, 2), 1);
		if (i < 7)
			buf_addc(out, ':');
	}
	if (has_ip4)
		add_ip4(out, address + 12, false, false);
}

static void add_ip(struct buf *out, const struct trace *trace, const char *kind, bool is_ip6,
		   const uint8_t *address)
{
	if (!is_ip6) {
		add_ip4(out, address, kind[0] == 'i',
			strchr(kind, 'l') || (strchr(kind, 'h') && !is_big_endian(trace)));
	} else if (kind[0] == 'I' && strchr(kind, 'c')) {
		add_short_ip6(out, address);
	} else {
		for (size_t at = 0; at < 16; at += 2) {
			if (at && kind[0] == 'I')
				buf_addc(out, ':');
			add_hex(out, network_number(address + at, 2), 4);
		}
	}
}

static void add_socket_part(struct buf *out, bool wanted, char mark, uint64_t value)
{
	if (!wanted)
		return;
	buf_addc(out, mark);
	buf_add_decimal(out, value);
}

static void add_socket(struct buf *out, const struct trace *trace, const char *kind,
		       const uint8_t *socket)
{
	uint64_t family = load_number(socket, 2, trace->swapped);
	bool is_ip6 = family == FAMILY_INET6;
	bool bracketed = is_ip6 && strpbrk(kind, "pfs");

	if (!is_ip6 && family != FAMILY_INET) {
		buf_adds(out, "(einval)");
		return;
	}
	if (bracketed)
		buf_addc(out, '[');
	add_ip(out, trace, kind, is_ip6, socket + (is_ip6 ? 8 : 4));
	if (bracketed)
		buf_addc(out, ']');
	add_socket_part(out, strchr(kind, 'p'), ':', network_number(socket + 2, 2));
	add_socket_part(out, is_ip6 && strchr(kind, 'f'), '/',
			network_number(socket + 4, 4) & 0x0fffffff);
	add_socket_part(out, is_ip6 && strchr(kind, 's'), '%',
			load_number(socket + 24, 4, trace->swapped));
}

static void add_mac(struct buf *out, const char *kind, const uint8_t *address)
{
	for (size_t i = 0; i < 6; i++) {
		if (i && kind[0] == 'M')
			buf_addc(out, kind[1] == 'F' ? '-' : ':');
		add_hex(out, address[kind[1] == 'R' ? 5 - i : i], 2);
	}
}

static void add_uuid(struct buf *out, char style, const uint8_t *uuid)
{
	static const uint8_t little_endian[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	const char *digits = style == 'B' || style == 'L' ? "0123456789ABCDEF" : "0123456789abcdef";

	for (size_t i = 0; i < 16; i++) {
		uint8_t byte = uuid[i < 8 && (style | 0x20) == 'l' ? little_endian[i] : i];

		if (i >= 4 && i <= 10 && i % 2 == 0)
			buf_addc(out, '-');
		buf_addc(out, digits[byte >> 4]);
		buf_addc(out, digits[byte & 15]);
	}
}

bool conversion_reads_memory(const struct conversion *conversion)
{
	const char *kind = conversion->extension;

	if (kind[0] == 'I' || kind[0] == 'i')
		return kind[1] == '4' || kind[1] == '6' || kind[1] == 'S';
	return kind[0] && strchr("hbMmUa", kind[0]);
}

/* For these two the width is the length of the data. */
static void convert_run(struct buf *out, const struct trace *trace,
			const struct conversion *conversion, struct span bytes)
{
	char style = conversion->extension[1];
	size_t width = conversion->width > 0 ? (size_t)conversion->width : 0;

	if (conversion->extension[0] == 'b') {
		(style == 'l' ? add_bit_list : add_bitmap)(out, trace, bytes, width);
		return;
	}
	bytes.length =
		min_u64(bytes.length, conversion->width < 0 ? 1 : min_u64(width, MAX_HEX_BYTES));
	add_hex_bytes(out, bytes,
		      style == 'C'   ? ":"
		      : style == 'D' ? "-"
		      : style == 'N' ? ""
				     : " ");
}

void convert_memory(struct buf *out, const struct trace *trace, const struct conversion *conversion,
		    struct span bytes)
{
	const char *kind = conversion->extension;
	uint8_t data[32] = { 0 }; /* what a short record lacks reads as zeros */
	size_t start = out->length;

	if (kind[0] == 'h' || kind[0] == 'b') {
		convert_run(out, trace, conversion, bytes);
		return;
	}
	if (bytes.length)
		memcpy(data, bytes.text, min_u64(bytes.length, sizeof(data)));
	if (kind[0] == 'a') {
		unsigned size = bytes.length >= 8 ? 8 : 4;

		buf_adds(out, "0x");
		add_hex(out, load_number(data, size, trace->swapped), size * 2);
	} else if (kind[0] == 'U') {
		add_uuid(out, kind[1], data);
	} else if (kind[0] == 'M' || kind[0] == 'm') {
		add_mac(out, kind, data);
	} else if (kind[1] == 'S') {
		add_socket(out, trace, kind, data);
	} else {
		add_ip(out, trace, kind, kind[1] == '6', data);
	}
	convert_tail(out, start, conversion);
}
