#include "capture/program/parked.h"

#include <rdmatrace/detail/abi.h>
#include <sys/mman.h>

#include "tracepoint/compact.h"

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

/* False unless it counted both before and after, as the program may be writing over it. */
static bool copy_if_live(const char *item, size_t size, size_t live_at, char *copy)
{
	if (!__atomic_load_n(item + live_at, __ATOMIC_ACQUIRE))
		return false;
	memcpy(copy, item, size);
	atomic_thread_fence(memory_order_acquire);
	return __atomic_load_n(item + live_at, __ATOMIC_RELAXED);
}

static void finish_record(struct buf *out, size_t size, uint32_t id, int32_t pid)
{
	struct rdmatrace_common common;

	memcpy(&common, out->data + out->length, sizeof(common));
	common = (struct rdmatrace_common){ .type = id ? (uint16_t)id : common.type,
					    .pid = common.pid ? common.pid : pid };
	memcpy(out->data + out->length, &common, sizeof(common));
	out->length += size;
}

static size_t copy_whole(const struct parked *parked, int32_t pid, struct buf *out)
{
	size_t size = parked->area.record_size;

	for (size_t i = 0; size >= sizeof(struct rdmatrace_common) && i < parked->area.count; i++)
		if (copy_if_live((const char *)parked->records + i * size, size,
				 offsetof(struct rdmatrace_common, flags), buf_reserve(out, size)))
			finish_record(out, size, parked->area.id, pid);
	return size;
}

static bool is_sound(const struct compact_pattern *pattern, size_t size)
{
	for (size_t i = 0; i < MOST_MOVES; i++) {
		const struct compact_move *move = &pattern->moves[i];

		if (move->from + move->size > COMPACT_ITEM_SIZE ||
		    (size_t)move->to + move->size > size)
			return false;
	}
	return size >= sizeof(struct rdmatrace_common) && size <= sizeof(pattern->record) &&
	       pattern->live_at < COMPACT_ITEM_SIZE;
}

static size_t expand(const struct parked *parked, int32_t pid, struct buf *out)
{
	const char(*items)[COMPACT_ITEM_SIZE] = parked->records;
	struct compact_pattern pattern;
	char item[COMPACT_ITEM_SIZE];

	if (parked->area.record_size != COMPACT_ITEM_SIZE || parked->area.count < PATTERN_ITEMS)
		return 0;
	memcpy(&pattern, parked->records, sizeof(pattern));

	size_t size = pattern.record_size;
	/* A look at a page that was never used would make it take memory. */
	size_t end = min_u64(PATTERN_ITEMS + parked_used(parked), parked->area.count);

	for (size_t i = is_sound(&pattern, size) ? PATTERN_ITEMS : end; i < end; i++) {
		if (!copy_if_live(items[i], sizeof(item), pattern.live_at, item))
			continue;

		char *record = memcpy(buf_reserve(out, size), pattern.record, size);

		for (const struct compact_move *move = pattern.moves;
		     move < pattern.moves + MOST_MOVES; move++)
			memcpy(record + move->to, item + move->from, move->size);
		finish_record(out, size, 0, pid);
	}
	return size;
}

size_t parked_copy_live(const struct shared_file *file, const struct shared_area *area, int32_t pid,
			struct buf *out)
{
	struct parked parked = parked_map(file, area, area->record_size);

	if (!parked.records)
		return 0;

	size_t size = (area->id == PARKED_COMPACT ? expand : copy_whole)(&parked, pid, out);

	parked_unmap(&parked);
	return size;
}
