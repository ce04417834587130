/*
 * How an event's fields are printed, such as "qpn {qpn:x} timeout {to:d} us".
 *
 *   {name:d}  decimal, perhaps negative
 *   {name:x}  hex, with or without 0x
 *   {name:p}  a pointer: hex, or 0 for a placeholder such as (____ptrval____)
 *   {name:w}  a word of a hex dump: eight digits, no more and no fewer
 *   {name:t}  hex if it has eight digits, else decimal
 *   {name:y}  yes or no, as 1 or 0
 *   {name:e 0=OFF 1=ON}  one of these words, or a number: decimal, or hex after 0x
 *   {name:s}  text, up to the literal that follows or the next blank
 *   {name:r}  the rest of the line
 *   {}        text as with s, not kept
 *   {:x}      likewise for any other kind
 *   {|}       directly after a field: a tail begins here, which older lines lack
 *
 * A capital D, E or X refuses a number that may have been cut off by the end of the input.
 * K is x for a key printed as 0x and eight digits: with fewer at the end of a line, it was cut.
 * A space matches any run of blanks. Text may go on after the layout ends.
 */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/scan.h"

enum { LAYOUT_MAX_FIELDS = 32 };

/* Bytes that can be read after a padded text. The first is a NUL. */
enum { LAYOUT_PADDING = 2 * BYTES_AT_ONCE };

#define LAYOUT_TAIL "{|}"

/* A list of these ends with an empty word. */
struct layout_choice {
	struct span word;
	uint64_t value;
};

struct layout_step {
	char literal_bytes[BYTES_AT_ONCE];
	uint32_t literal_bits; /* one for each byte of the literal, which may be more than fit */
	bool literal_ends_blank;
	char conversion; /* 0 in the last step, which has no field */
	bool takes_rest; /* of the line; its conversion is then 's' */
	uint8_t cell;	 /* where its value goes: its slot, unless the owner changes it */
	int slot; /* the position of its name in the caller's list; -1 if the field is not kept */
	struct span literal;	       /* comes before the field */
	struct layout_choice *choices; /* of 'e' and 'E' */
};

struct layout {
	VECTOR(struct layout_step) steps;
	uint32_t slots; /* a bit for each field that a match gives */
};

/* A cell holds a number, or where a text lies. That counts from the end, so it suits any copy. */
static inline uint64_t layout_text_cell(struct span text, const char *end)
{
	return (uint64_t)(end - text.text) << 32 | text.length;
}

static inline struct span layout_cell_text(uint64_t cell, const char *end)
{
	return (struct span){ end - (cell >> 32), (uint32_t)cell };
}

size_t layout_count_tails(const char *pattern);

/* Fills `names` with those in `pattern`, in order, and a NULL. The caller frees each. */
void layout_list_names(const char *pattern, char *names[LAYOUT_MAX_FIELDS + 1]);

/*
 * Compiles `pattern` with its first `tails` tails. `names` ends with NULL, and must hold each name
 * in `pattern`. Both must outlive the layout.
 */
void layout_compile(struct layout *layout, const char *pattern, size_t tails,
		    const char *const *names);
void layout_free(struct layout *layout);

bool layout_match(const struct layout *layout, struct span text, bool unterminated,
		  uint64_t *cells);

/* The same, and several times as fast, for a text with LAYOUT_PADDING. */
bool layout_match_padded(const struct layout *layout, struct span text, bool unterminated,
			 uint64_t *cells);

/* Reads one number by a conversion letter. */
bool layout_scan_number(struct scan *scan, char conversion, uint64_t *value);
bool layout_scan_choice(struct scan *scan, const struct layout_choice *choices, uint64_t *value);
