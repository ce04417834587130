#include "base/escape.h"

static uint32_t code_of(const uint8_t *character, size_t length)
{
	uint32_t code = length == 1 ? *character : *character & (0x7fU >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (character[i] & 0x3fU);
	return code;
}

size_t utf8_length(struct span text)
{
	const uint8_t *byte = (const uint8_t *)text.text;

	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc2 || byte[0] > 0xf4)
		return 0;

	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;

	if (length > text.length)
		return 0;
	for (size_t i = 1; i < length; i++)
		if ((byte[i] & 0xc0) != 0x80)
			return 0;

	uint32_t code = code_of(byte, length);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;

	return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

/* Also the line separators, and the unseen marks that change the direction of the text. */
static bool is_control(const uint8_t *character, size_t length)
{
	uint32_t code = code_of(character, length);

	if (code < 0xa0)
		return code < ' ' || code >= 0x7f;
	return code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start are printable ASCII. Every printed event comes through here. */
static size_t plain_prefix(struct span text)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	size_t at = 0;

	for (; at + 8 <= text.length; at += 8) {
		uint64_t word;

		memcpy(&word, text.text + at, 8);
		if (((word - ones * ' ') | (word + ones) | word) & ones * 0x80)
			break;
	}
	while (at < text.length && text.text[at] >= ' ' && text.text[at] <= '~')
		at++;
	return at;
}

void escape_terminal(struct buf *out, struct span text)
{
	for (size_t at = 0; at < text.length;) {
		const uint8_t *character = (const uint8_t *)text.text + at;
		size_t length = utf8_length((struct span){ text.text + at, text.length - at });

		if (length && (!is_control(character, length) || *character == '\t')) {
			buf_add(out, character, length);
			at += length;
		} else {
			buf_addf(out, "\\x%02x", *character);
			at++;
		}
	}
}

void escape_terminal_tail(struct buf *buf, size_t start)
{
	if (start == buf->length)
		return;
	start += plain_prefix((struct span){ buf->data + start, buf->length - start });
	if (likely(start == buf->length))
		return;

	struct buf rest = { 0 };

	buf_add(&rest, buf->data + start, buf->length - start);
	buf->length = start;
	escape_terminal(buf, buf_span(&rest));
	buf_free(&rest);
}

void escape_json(struct buf *out, struct span text)
{
	buf_addc(out, '"');
	for (size_t at = 0; at < text.length;) {
		const uint8_t *character = (const uint8_t *)text.text + at;
		size_t length = utf8_length((struct span){ text.text + at, text.length - at });

		if (!length) {
			buf_adds(out, "\\ufffd");
		} else if (is_control(character, length) || *character == '<') {
			buf_addf(out, "\\u%04x", code_of(character, length));
		} else {
			if (*character == '"' || *character == '\\')
				buf_addc(out, '\\');
			buf_add(out, character, length);
		}
		at += length ? length : 1;
	}
	buf_addc(out, '"');
}

void escape_csv(struct buf *out, struct span text)
{
	struct buf cell = { 0 };
	size_t first = 0;

	while (first < text.length && text.text[first] == ' ')
		first++;
	if (first < text.length && text.text[first] && strchr("=+-@\t", text.text[first]))
		buf_addc(&cell, '\'');
	escape_terminal(&cell, text);

	bool quoted = strpbrk(buf_string(&cell), "\",;\t");

	if (quoted)
		buf_addc(out, '"');
	for (size_t i = 0; i < cell.length; i++)
		buf_fill(out, cell.data[i], cell.data[i] == '"' ? 2 : 1);
	if (quoted)
		buf_addc(out, '"');
	buf_free(&cell);
}
