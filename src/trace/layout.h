/*
 * How an event's fields are printed, such as "qpn {qpn:x} timeout {to:d} us".
 *
 *   {name:d}  decimal, perhaps negative
 *   {name:x}  hex, with or without 0x
 *   {name:p}  a pointer: hex, or 0 for a placeholder such as (____ptrval____)
 *   {name:t}  hex if it has eight digits, else decimal
 *   {name:y}  yes or no, as 1 or 0
 *   {name:s}  text, up to the literal that follows or the next blank
 *   {name:r}  the rest of the line
 *   {}        the same, not kept
 *
 * A capital D or X refuses a number that may have been cut off by the end of the input.
 * K is x for a key printed as 0x and eight digits: with fewer at the end of a line, it was cut.
 * A space matches any run of blanks. Text may go on after the layout ends.
 */
#pragma once

#include "base/alloc.h"
#include "base/scan.h"

enum { LAYOUT_MAX_FIELDS = 32 };

/* What a layout read, by the position of each name in the caller's list. */
struct values {
	uint32_t present; /* a bit for each */
	union value {
		uint64_t number;
		struct span text;
	} of[LAYOUT_MAX_FIELDS];
};

struct layout_step {
	struct span literal;		     /* comes before the field */
	uint64_t literal_word, literal_mask; /* its bytes, if it has one to eight */
	char conversion;		     /* 0 in the last step, which has no field */
	bool takes_rest;		     /* of the line; its conversion is then 's' */
	int slot;			     /* -1 if the field is not kept */
};

struct layout {
	VECTOR(struct layout_step) steps;
};

/* `names` ends with NULL, and must hold each name in `pattern`. Both must outlive the layout. */
void layout_compile(struct layout *layout, const char *pattern, const char *const *names);
void layout_free(struct layout *layout);

bool layout_match(const struct layout *layout, struct span text, bool unterminated,
		  struct values *values);

/* Reads one number by a conversion letter. */
bool layout_scan_number(struct scan *scan, char conversion, uint64_t *value);
