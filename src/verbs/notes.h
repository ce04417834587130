/* What the tracer cannot see. Each cause is recorded once in a process. */
#pragma once

enum note {
	NOTE_NO_MEMORY,
	NOTE_VENDOR_BUILDERS,
	NOTE_POLLED_DIRECTLY,
	NOTE_POSTED_BOTH_WAYS,
	NOTE_RING_ON_GPU,
	NOTE_RING_GONE,
	NOTE_RING_LAYOUT,
	NOTE_EFA_DIRECT,
	NOTE_UNKNOWN_QUEUE,
	NOTE_NO_QP_NUMBER,
	NOTE_INHERITED,
	NOTE_NOT_PARKED,
	NOTE_DEEP_QUEUE,
	NOTE_LONG_LIST,
	NOTE_OTHER_ALLOCATOR,
	NOTE_HUGE_ARENAS,
	NOTE_MALLOC_TRIM,
	NOTE_NO_MAPS,
	NOTE_NO_BACKING,
	NOTE_ASTRAY,
	NOTE_DISPLACED,
	NOTE_NO_BUFFER_CHECK,
	NOTE_COUNT,
};

/* Once for each process, if a launcher has given it a rank. */
void note_rank(void);

void note(enum note cause);
