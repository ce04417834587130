/* The sparse file that holds the memory which `run` shares with programs. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "tracepoint/shared.h"

struct shared_file {
	int fd;
	uint64_t size;
	bool is_limited; /* by `ulimit -f` */
	struct shared_session *session;
};

/* Programs that start after this inherit the way to it. Close it whether this fails or not. */
int shared_file_open(struct shared_file *file, struct error *error);
void shared_file_close(struct shared_file *file);

/* NULL if that fails. */
void *shared_file_map(const struct shared_file *file, uint64_t offset, uint64_t size);
void shared_file_discard(const struct shared_file *file, const struct shared_area *area);

/* Whether the member with this block still has its memory. */
bool shared_file_is_held(const struct shared_file *file, uint32_t member);

/* Copies a parked array's live records. One that is freed meanwhile may be torn, and is left out.
 */
/* How many records a parked array has held. */
uint64_t shared_file_tally(const struct shared_file *file, const struct shared_area *area);
