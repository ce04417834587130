/*
 * The event formats of one capture. The kernel hands an unloaded module's ids to the next, so a
 * recording has ids of its own: an event keeps the first that it had, however often it returns.
 */
#pragma once

#include "base/map.h"
#include "trace/dat/encode.h"

/* Zeroed is empty. */
struct catalogue {
	VECTOR(struct stored_format) formats; /* it only grows */
	struct map by_content;		      /* the id, plus one */
	struct map taken;		      /* by id */
	uint16_t *ids;			      /* by the kernel's; NULL until any differs */
};

/*
 * From now on, the id in `text` stands for this format. Gives it as the recording has it, or NULL
 * if it was there already.
 */
const char *catalogue_add(struct catalogue *catalogue, const char *system, const char *text);

/* Gives a record of the kernel's the id that the recording knows it by. */
static inline void catalogue_renumber(const struct catalogue *catalogue, uint8_t *record)
{
	if (unlikely(catalogue->ids))
		memcpy(record, &catalogue->ids[load_number(record, 2, false)], 2);
}

void catalogue_free(struct catalogue *catalogue);
