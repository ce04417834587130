/* The flight recorder's memory: the latest pages of all CPUs, within one budget. */
#pragma once

#include "capture/kernel/page_queue.h"
#include "trace/dat/page_builder.h"

struct ring_cpu {
	struct page_queue pages;
	uint64_t forgotten; /* events that were read, and gave way */
	uint64_t lost;	    /* by the kernel, among those */
};

struct ring {
	struct page_layout layout;
	uint64_t limit;
	uint64_t size;
	struct ring_cpu *cpus;
	size_t cpu_count;
};

struct ring ring_open(const struct page_layout *layout, size_t cpu_count, uint64_t limit);
void ring_add(struct ring *ring, uint32_t cpu, const uint8_t *page);

/* When the oldest page starts; UINT64_MAX if there is none. */
uint64_t ring_start(const struct ring *ring);

/* Nothing that this CPU has let go is later than this. 0 if it has all. */
uint64_t ring_forgotten_until(const struct ring *ring, size_t cpu);

/* Gives the pages, each CPU's first with a mark for what went before. The ring keeps them. */
void ring_replay(const struct ring *ring, struct page_sink *sink);
void ring_free(struct ring *ring);
