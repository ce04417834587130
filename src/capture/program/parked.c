#include "capture/program/parked.h"

#include <sys/mman.h>

#include "tracepoint/activity.h"

struct parked parked_map(const struct shared_file *file, const struct shared_area *area,
			 size_t record_size)
{
	char *memory = area->count && area->size == PARKED_OFFSET + area->count * record_size
			       ? shared_file_map(file, area->offset, area->size)
			       : NULL;

	return (struct parked){ memory ? memory + PARKED_OFFSET : NULL, *area };
}

void parked_unmap(const struct parked *parked)
{
	if (parked->records)
		munmap((char *)parked->records - PARKED_OFFSET, parked->area.size);
}

size_t parked_used(const struct parked *parked)
{
	return (size_t)min_u64(shared_get((const shared_u64 *)parked->records - 1),
			       parked->area.count);
}
