/*
 * A parked array whose items hold only what differs between their records, so that writing one
 * takes a single cache line. Only the verbs tracer makes these, and that is of `run`'s own build.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "tracepoint/activity.h"

enum { COMPACT_ITEM_SIZE = 64, MOST_MOVES = 12 };

/* Takes the place of the first few items, and says how to make a record of each other one. */
struct compact_pattern {
	_Alignas(COMPACT_ITEM_SIZE) _Atomic uint16_t record_size; /* 0 if no item counts */
	uint8_t live_at; /* the byte of an item that says whether it counts */
	struct compact_move {
		uint8_t from, to, size;
	} moves[MOST_MOVES];
	_Alignas(8) char record[200]; /* what all have in common, with its type */
};

enum { PATTERN_ITEMS = sizeof(struct compact_pattern) / COMPACT_ITEM_SIZE };
