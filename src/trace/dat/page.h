/* Walks the records of one ring-buffer page, from a file or from the kernel. */
#pragma once

#include "trace/format.h"

/* A page starts with a 64-bit time, then a word that holds its length and loss flags. */
struct page_layout {
	bool swapped;
	unsigned long_size; /* of that word, and of the traced kernel's long */
	unsigned data_offset;
	unsigned size; /* 0 if header_page does not say */
};

#define PAGE_FLAG_LOSS (UINT32_C(1) << 31)
#define PAGE_FLAG_LOSS_COUNTED (UINT32_C(1) << 30) /* the count follows the data */

/* Reads tracefs's events/header_page. Leaves `layout` alone if that makes no sense. */
bool page_layout_parse(struct page_layout *layout, struct span header_page);

struct page_walk {
	const uint8_t *at;
	const uint8_t *end;
	uint64_t time;
};

struct page_header {
	bool follows_loss;
	uint64_t lost; /* 0 if the page had no room to say */
	bool is_short; /* its last records are not among the bytes given */
};

/* `present` bytes of a page of `page_size` are there. False if they are no page. */
bool page_open(const struct page_layout *layout, const uint8_t *data, size_t present,
	       size_t page_size, struct page_walk *walk, struct page_header *header);

struct page_record {
	const uint8_t *data;
	uint32_t size; /* at least 4 */
};

enum page_step { PAGE_RECORD, PAGE_END, PAGE_CORRUPT };

/* An entry's first word holds 5 bits of kind and 27 of time. Kinds 1 to 28 count data words. */
enum {
	ENTRY_LONG_DATA = 0,
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
	ENTRY_KIND_BITS = 5,
	ENTRY_DELTA_BITS = 27,
};

/* An absolute stamp has 59 bits. The rest carry over from the time before it. */
static inline uint64_t page_absolute_time(uint64_t before, uint64_t stamp)
{
	const uint64_t period = UINT64_C(1) << 59;
	uint64_t high = before & ~(period - 1);

	return high && high + stamp < before ? high + stamp + period : high + stamp;
}

struct entry_word {
	uint32_t kind, delta;
};

static inline struct entry_word page_entry_word(const uint8_t *at, bool swapped)
{
	uint32_t word = (uint32_t)load_number(at, 4, swapped);

	if (swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		return (struct entry_word){ word >> ENTRY_DELTA_BITS,
					    word << ENTRY_KIND_BITS >> ENTRY_KIND_BITS };
	return (struct entry_word){ word & ENTRY_TIME_STAMP, word >> ENTRY_KIND_BITS };
}

/* Takes the next entry only if it is a whole record whose kind gives its size, as most are. */
static ALWAYS_INLINE bool page_next_short(struct page_walk *walk, bool swapped,
					  struct page_record *record)
{
	size_t left = (size_t)(walk->end - walk->at);

	if (unlikely(left < 4))
		return false;

	struct entry_word entry = page_entry_word(walk->at, swapped);

	if (unlikely(entry.kind == ENTRY_LONG_DATA || entry.kind >= ENTRY_PADDING ||
		     entry.kind * 4 > left - 4))
		return false;
	*record = (struct page_record){ walk->at + 4, entry.kind * 4 };
	walk->at += 4 + entry.kind * 4;
	walk->time += entry.delta;
	return true;
}

/* Finds the next record, and leaves its time in `walk->time`. */
static ALWAYS_INLINE enum page_step page_next(struct page_walk *walk, bool swapped,
					      struct page_record *record)
{
	for (size_t left; (left = (size_t)(walk->end - walk->at)) >= 4;) {
		if (likely(page_next_short(walk, swapped, record)))
			return PAGE_RECORD;

		struct entry_word entry = page_entry_word(walk->at, swapped);
		uint32_t kind = entry.kind, delta = entry.delta;

		if (kind != ENTRY_LONG_DATA && kind < ENTRY_PADDING)
			return PAGE_CORRUPT;
		if (kind == ENTRY_PADDING && !delta)
			return PAGE_END;
		if (left < 8)
			return PAGE_CORRUPT;

		uint64_t second = load_number(walk->at + 4, 4, swapped);

		if (kind >= ENTRY_TIME_EXTEND) {
			uint64_t time = second << ENTRY_DELTA_BITS | delta;

			walk->time = kind == ENTRY_TIME_EXTEND
					     ? walk->time + time
					     : page_absolute_time(walk->time, time);
			walk->at += 8;
			continue;
		}

		/* The second word is a length that counts itself. */
		uint64_t length = (second + 3) & ~UINT64_C(3);

		if (length > left - 4 || length < (kind == ENTRY_PADDING ? 4 : 8))
			return PAGE_CORRUPT;
		*record = (struct page_record){ walk->at + 8, (uint32_t)length - 4 };
		walk->at += 4 + length;
		/* Time counts on from a discarded record too. */
		walk->time += delta;
		if (kind == ENTRY_LONG_DATA)
			return PAGE_RECORD;
	}
	return walk->at == walk->end ? PAGE_END : PAGE_CORRUPT;
}
