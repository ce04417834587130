/*
 * Which memory is behind a region's first page. Shared memory outlasts any one mapping of it.
 *
 * Before Linux 6.11 the kernel tells that only in the list of all mappings. Few regions lose pages
 * while they live, so there it stays unknown until one is about to, and one reading serves them
 * all.
 */
#pragma once

#include "verbs/ranges.h"

struct backing {
	enum { BACKING_PRIVATE, BACKING_FILE, BACKING_ANONYMOUS, BACKING_UNKNOWN } kind;
	uint64_t inode, offset;
};

/* For a page that is resident. */
struct backing backing_of(uintptr_t page);
/* True too, with a note, if that cannot be told. */
bool backing_is_mapped(struct backing backing);

/* A region's place among those whose backing is wanted. */
struct enquiry {
	struct range page;
	struct backing *answer; /* NULL unless it is open. */
	uint64_t serial;
	struct enquiry *next_answered;
};

extern _Atomic uint64_t open_enquiries;

/* These need the tables' lock. To close one that is not open does nothing. */
void enquiry_open(struct enquiry *enquiry, uintptr_t page, uint64_t serial, struct backing *answer);
void enquiry_close(struct enquiry *enquiry);

/* Those with serials up to `so_far`. It reads a file, so no lock may be held. Keeps errno. */
void enquiries_answer(uint64_t so_far);
void enquiries_disown(void);
