#include "trace/log/piece.h"

#include "trace/text/scrub.h"

/* Whether any of the eight bytes is a control or is not ASCII. */
static inline bool has_odd_byte(const char *text)
{
	const uint64_t each = UINT64_MAX / 0xff;
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return ((word - each * ' ') | word) & each * 0x80;
}

/* Where the piece ends, or the text does. */
static size_t find_end(struct span text, size_t at, bool *is_plain)
{
	for (; at < text.length; at++) {
		while (text.length - at > sizeof(uint64_t) && !has_odd_byte(text.text + at))
			at += sizeof(uint64_t);
		if (text.text[at] == '\n' || text.text[at] == '\r')
			break;
		*is_plain &= text.text[at] != '\033' && (uint8_t)text.text[at] < 0x80;
	}
	return at;
}

int piece_read(struct lines *lines, size_t *at, struct buf *scratch, struct piece *piece,
	       struct error *error)
{
	struct span ahead = lines_ahead(lines);
	bool is_plain = true;
	size_t end = *at;

	while ((end = find_end(ahead, end, &is_plain)) == ahead.length && !lines->at_end &&
	       end - *at <= LINES_MAX_LENGTH) {
		if (lines_read_ahead(lines, error))
			return -1;
		ahead = lines_ahead(lines);
	}
	if (*at == ahead.length)
		return 0;

	bool has_ending = end < ahead.length;

	*piece = (struct piece){ .text = { ahead.text + *at, end - *at },
				 .ends_line = has_ending && ahead.text[end] == '\n',
				 .is_too_long = !has_ending && !lines->at_end,
				 .unterminated = !has_ending };
	*at = end + has_ending;
	if (!is_plain) {
		scratch->length = 0;
		buf_add(scratch, piece->text.text, piece->text.length);
		scrub_characters(scratch);
		piece->text = buf_span(scratch);
	}
	return 1;
}
