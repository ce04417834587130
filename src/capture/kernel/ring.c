#include "capture/kernel/ring.h"

struct ring ring_open(const struct page_layout *layout, size_t cpu_count, uint64_t limit)
{
	return (struct ring){ .layout = *layout,
			      .limit = limit,
			      .cpus = xcalloc(cpu_count, sizeof(struct ring_cpu)),
			      .cpu_count = cpu_count };
}

static uint64_t weight(const struct queued_page *page)
{
	return sizeof(*page) + page->size;
}

/*
 * Dropping a page leaves a gap up to the next, so the CPU whose next page is oldest gives way.
 * Each keeps its last page: without one, nothing would say where its gap ends.
 */
static struct ring_cpu *find_oldest(const struct ring *ring)
{
	struct ring_cpu *oldest = NULL;

	for (struct ring_cpu *cpu = ring->cpus; cpu < ring->cpus + ring->cpu_count; cpu++) {
		const struct queued_page *next = cpu->pages.first ? cpu->pages.first->next : NULL;

		if (next && (!oldest || next->time < oldest->pages.first->next->time))
			oldest = cpu;
	}
	return oldest;
}

static struct page_header open_page(const struct ring *ring, const struct queued_page *page,
				    struct page_walk *walk)
{
	struct page_header header;

	page_open(&ring->layout, page->data, page->size, ring->layout.size, walk, &header);
	return header;
}

static void forget_page(struct ring *ring, struct ring_cpu *cpu)
{
	struct queued_page *page = page_queue_pop(&cpu->pages);
	struct page_walk walk;
	struct page_record record;

	cpu->lost += open_page(ring, page, &walk).lost;
	while (page_next(&walk, false, &record) == PAGE_RECORD)
		cpu->forgotten++;
	ring->size -= weight(page);
	free(page);
}

void ring_add(struct ring *ring, uint32_t cpu, const uint8_t *page)
{
	ring->size += weight(page_queue_push(&ring->cpus[cpu].pages, &ring->layout, page));
	for (struct ring_cpu *oldest; ring->size > ring->limit && (oldest = find_oldest(ring));)
		forget_page(ring, oldest);
}

uint64_t ring_start(const struct ring *ring)
{
	uint64_t start = UINT64_MAX;

	for (size_t cpu = 0; cpu < ring->cpu_count; cpu++)
		if (ring->cpus[cpu].pages.first)
			start = min_u64(start, ring->cpus[cpu].pages.first->time);
	return start;
}

uint64_t ring_forgotten_until(const struct ring *ring, size_t cpu)
{
	return ring->cpus[cpu].forgotten ? ring->cpus[cpu].pages.first->time : 0;
}

void ring_replay(const struct ring *ring, struct page_sink *sink)
{
	for (uint32_t number = 0; number < ring->cpu_count; number++) {
		const struct ring_cpu *cpu = &ring->cpus[number];
		struct page_builder builder = page_builder_open(&ring->layout, number, sink);

		if (cpu->forgotten + cpu->lost)
			page_builder_lose(&builder, cpu->forgotten + cpu->lost);
		for (const struct queued_page *page = cpu->pages.first; page; page = page->next) {
			struct page_walk walk;
			struct page_header header = open_page(ring, page, &walk);

			if (header.follows_loss)
				page_builder_lose(&builder, header.lost);
			page_builder_copy(&builder, page->data, page->size);
		}
		page_builder_close(&builder);
	}
}

void ring_free(struct ring *ring)
{
	for (size_t cpu = 0; cpu < ring->cpu_count; cpu++)
		page_queue_free(&ring->cpus[cpu].pages);
	free(ring->cpus);
}
