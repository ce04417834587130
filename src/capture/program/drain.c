#include "capture/program/drain.h"

#include <rdmatrace/detail/abi.h>

#include "capture/own/user_format.h"

enum { TAIL_STEP = 16 << 10 };

static bool add_format(struct drain *drain, unsigned index)
{
	uint64_t place = atomic_load(&drain->session->types[index].place);
	uint64_t offset = (uint32_t)place, length = place >> 32;
	struct buf description = { 0 }, format = { 0 };

	if (offset + length <= DESCRIPTIONS_SIZE)
		buf_add(&description, drain->session->descriptions + offset, length);

	const char *system = user_format(buf_span(&description), FIRST_EVENT_ID + index, &format);

	if (system)
		dat_writer_add_format(drain->writer->dat, system, buf_string(&format));
	drain->has_format[index] = system;
	buf_free(&description);
	buf_free(&format);
	return drain->has_format[index];
}

void drain_record(struct drain *drain, uint64_t time, const void *record, size_t size)
{
	struct rdmatrace_common common = { 0 };

	if (size >= sizeof(common) && size <= RDMATRACE_MAX_RECORD)
		memcpy(&common, record, sizeof(common));

	unsigned index = (unsigned)common.type - FIRST_EVENT_ID;

	if (index < MAX_EVENT_TYPES && (drain->has_format[index] || add_format(drain, index)))
		run_writer_add_event(drain->writer, time, record, size);
	else
		drain->lost++;
}

static void give_room(struct thread_ring *ring)
{
	atomic_store_explicit(&ring->shared->tail, ring->tail, memory_order_release);
}

/* Fills `next`, unless the ring is empty. After damage, the rest of its items cannot be found. */
static bool peek(struct drain *drain, struct thread_ring *ring)
{
	while (ring->tail != ring->head) {
		uint64_t at = ring->tail & (drain->ring_size - 1), left = ring->head - ring->tail;

		memcpy(&ring->next, ring->shared->data + at, sizeof(ring->next));
		if (ring->next.time & TIME_IN_TICKS)
			ring->next.time =
				counter_map_time(&drain->counter, ring->next.time & ~TIME_IN_TICKS);

		uint64_t span = item_span(ring->next.size);

		if (left > drain->ring_size || span > min_u64(left, drain->ring_size - at) ||
		    ring->next.kind > ITEM_STACK || ring->next.time > drain->latest) {
			ring->tail = ring->head;
			drain->lost++;
		} else if (ring->next.kind == ITEM_PADDING) {
			ring->tail += span;
		} else {
			return true;
		}
	}
	give_room(ring);
	return false;
}

static void pass_on(struct drain *drain, struct thread_ring *ring)
{
	const struct shared_item *item = &ring->next;
	const char *data =
		ring->shared->data + (ring->tail & (drain->ring_size - 1)) + sizeof(*item);
	uint64_t span = item_span(item->size);
	struct shared_task task;

	if (likely(item->kind == ITEM_EVENT)) {
		drain_record(drain, item->time, data, item->size);
	} else if (item->kind == ITEM_STACK) {
		run_writer_add_stack(drain->writer, item->time, (struct span){ data, item->size });
	} else if (item->size == sizeof(task)) {
		memcpy(&task, data, sizeof(task));
		run_writer_name_task(
			drain->writer, task.tid,
			(struct span){ task.name, strnlen(task.name, TASK_NAME_SIZE) });
	}
	ring->tail += span;
	if (ring->tail % TAIL_STEP < span)
		give_room(ring);
}

uint64_t drain_begin(struct drain *drain)
{
	struct counter_point now = counter_point_now();

	counter_map_add(&drain->counter, now);
	if (drain->takes_ticks)
		drain->session->tick_scale = drain->counter.scale;
	drain->is_busy = false;
	return now.time;
}

void drain_include(struct drain *drain, struct thread_ring *ring)
{
	uint64_t lost = atomic_load(&ring->shared->lost);

	drain->lost += elapsed(ring->lost, lost);
	ring->lost = lost;
	ring->head = atomic_load_explicit(&ring->shared->head, memory_order_acquire) &
		     ~(uint64_t)(ITEM_ALIGNMENT - 1);
	if (ring->head == ring->tail)
		return;
	drain->is_busy |= ring->head - ring->tail > drain->ring_size / RING_SHARES;
	drain->latest = monotonic_now() + NS_PER_S;
	if (!peek(drain, ring))
		return;

	size_t at = drain->queue.count;

	*vector_push(&drain->queue) = ring;

	struct thread_ring **heap = drain->queue.items;

	for (; at && heap[(at - 1) / 2]->next.time > ring->next.time; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = ring;
}

static void sink_first(struct thread_ring **heap, size_t count)
{
	struct thread_ring *ring = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->next.time < heap[child]->next.time;
		if (heap[child]->next.time >= ring->next.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

/*
 * An event that was stamped before `time`, and committed after its ring was included, is late. The
 * page builder then raises its time, to a moment at which its tracepoint was still running. So
 * nothing that it caused comes before it.
 */
void drain_until(struct drain *drain, uint64_t time)
{
	struct thread_ring **heap = drain->queue.items;

	while (drain->queue.count && heap[0]->next.time <= time) {
		pass_on(drain, heap[0]);
		if (!peek(drain, heap[0]))
			heap[0] = heap[--drain->queue.count];
		sink_first(heap, drain->queue.count);
	}
}

void drain_end(struct drain *drain)
{
	while (drain->queue.count)
		give_room(drain->queue.items[--drain->queue.count]);
}

void drain_free(struct drain *drain)
{
	free(drain->queue.items);
}
