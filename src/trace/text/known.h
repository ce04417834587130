/*
 * What two parts of earlier lines meant: the task's column, and the heading, such as "name:", that
 * stands between a timestamp and a payload. A trace repeats few of either. Zeroed knows none.
 *
 * Each text here must lie in a line that has LINES_SLACK.
 */
#pragma once

#include "base/bytes.h"
#include "trace/text/columns.h"

enum { KNOWN_WIDTH = 3 * BYTES_AT_ONCE, KNOWN_SLOT_BITS = 9 };

struct known_text {
	char text[KNOWN_WIDTH];
	size_t length;
	union {
		const struct text_type *entry;
		struct task_place task;
	};
};

/* A text may be in either of two neighbouring slots. */
struct known {
	struct known_text headings[1 << KNOWN_SLOT_BITS], tasks[1 << KNOWN_SLOT_BITS];
};

static inline bool known_can_hold(struct span text)
{
	return text.length && text.length <= KNOWN_WIDTH;
}

/* Names differ, and pids stand, in the middle or at the end. */
static inline size_t known_slot(struct span text)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t mixed = text.length < 8 ? bytes_word(text.text) << (64 - 8 * text.length)
					 : bytes_word(text.text + text.length / 2 - 4) * odd +
						   bytes_word(text.text + text.length - 8);

	return (size_t)(mixed * odd >> (64 - KNOWN_SLOT_BITS)) & ~(size_t)1;
}

static inline bool known_is(const struct known_text *known, struct span text)
{
	uint64_t alike = bytes_alike(known->text, text.text) |
			 bytes_alike(known->text + 16, text.text + 16) << 16;

	if (unlikely(text.length > 32))
		alike |= (uint64_t)bytes_alike(known->text + 32, text.text + 32) << 32;
	return known->length == text.length && (size_t)__builtin_ctzll(~alike) >= text.length;
}

/* NULL if it is not known. */
static ALWAYS_INLINE const struct known_text *known_find(const struct known_text *table,
							 struct span text)
{
	if (unlikely(!known_can_hold(text)))
		return NULL;

	const struct known_text *pair = &table[known_slot(text)];

	return likely(known_is(pair, text)) ? pair : known_is(pair + 1, text) ? pair + 1 : NULL;
}

/* The caller fills in what it means. The older of its two slots gives way. */
static inline struct known_text *known_add(struct known_text *table, struct span text)
{
	struct known_text *pair = &table[known_slot(text)];

	pair[1] = pair[0];
	memcpy(pair->text, text.text, text.length);
	pair->length = text.length;
	return pair;
}

/* As columns_find_task(). */
static inline struct task_place known_task(struct known *known, struct span front)
{
	const struct known_text *found = known_find(known->tasks, front);

	if (likely(found))
		return found->task;

	struct task_place task = columns_find_task(front);

	if (known_can_hold(front))
		known_add(known->tasks, front)->task = task;
	return task;
}
