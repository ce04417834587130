/* An array of the tracer's running figures, as `run` maps it. */
#pragma once

#include "capture/program/shared_file.h"

struct parked {
	void *records; /* NULL if it could not be mapped */
	struct shared_area area;
};

struct parked parked_map(const struct shared_file *file, const struct shared_area *area,
			 size_t record_size);
void parked_unmap(const struct parked *parked);

/* The rest have never been handed out. */
size_t parked_used(const struct parked *parked);

/* Adds the live records, as events of that process. Returns the size of each. */
size_t parked_copy_live(const struct shared_file *file, const struct shared_area *area, int32_t pid,
			struct buf *out);
