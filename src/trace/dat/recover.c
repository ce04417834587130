/*
 * Rebuilds the index of a version 7 buffer. Its section holds the CPUs that have data, in order,
 * and does not name them: the counters, which come earlier in the file, say which those are.
 */
#include "trace/dat/index.h"
#include "trace/dat/stream.h"

struct search {
	struct dat_index *index;
	struct extent next; /* the next one to add; `cpu` counts them */
	uint64_t end;	    /* of the section, or of the file if that comes first */
	bool is_cut;
	bool is_unsure; /* one CPU's data may have been taken for two */
};

static void add_found(struct search *search, uint64_t start, uint64_t end)
{
	search->next.start = start;
	search->next.end = end;
	index_add_extent(search->index, search->next);
	search->next.cpu++;
}

/* Each CPU has a count of chunks, the chunks, and padding. */
static void find_compressed(struct search *search, uint64_t at)
{
	const struct dat_file *file = &search->index->file;
	uint32_t page_size = search->next.page_size;
	struct chunk chunk;

	while (!search->index->refusal && chunk_find(file, page_size, &at, search->end)) {
		uint64_t start = at, count = 0;
		uint8_t word[4] = { 0 };

		for (; at < search->end && chunk_peek(file, page_size, at, &chunk); count++)
			at = chunk.end;
		if (!count)
			return;
		file_read(file, start - sizeof(word), word, sizeof(word));

		bool is_whole = count == load_number(word, sizeof(word), file->swapped);
		bool is_last = at + CHUNK_PEEK_SIZE > file->size;

		search->is_unsure |= !is_whole && !is_last;
		add_found(search, start, !is_whole && is_last ? UINT64_MAX : at);
	}
}

/* Pages follow each other with no mark between CPUs, but for time going backwards. */
static void find_plain(struct search *search, uint64_t at)
{
	const struct dat_index *index = search->index;
	uint32_t page_size = search->next.page_size, alignment = index->trace->page_size;
	uint8_t *page = xmalloc(page_size);
	uint64_t start = 0, last_time = 0;

	at += -at % alignment;
	while (at < search->end && !index->refusal) {
		size_t present = file_read(&index->file, at, page, page_size);
		struct page_header header;
		struct page_walk walk;
		struct page_record record;
		bool is_page =
			page_open(&index->layout, page, present, page_size, &walk, &header) &&
			walk.at != walk.end;

		if (is_page && start && walk.time < last_time) {
			add_found(search, start, at);
			start = 0;
		}
		if (is_page && !start)
			start = at;
		while (is_page && page_next(&walk, index->layout.swapped, &record) == PAGE_RECORD)
			last_time = walk.time;
		at += start ? page_size : alignment;
	}
	if (start)
		add_found(search, start, search->is_cut ? UINT64_MAX : search->end);
	free(page);
}

static bool has_events(const struct cpu_stats *stats)
{
	return stats->unread || stats->read;
}

/* The first buffer whose counters tell of events, and whose data is not yet found. */
static bool find_awaited(const struct dat_index *index, uint32_t *buffer)
{
	for (size_t i = 0; i < index->stats.count; i++) {
		const struct cpu_stats *stats = &index->stats.items[i];

		if (has_events(stats) && !index->buffers.items[stats->buffer].offset) {
			*buffer = stats->buffer;
			return true;
		}
	}
	return false;
}

/* Gives the extents from `first` on the CPUs that had events. False if those are too few. */
static bool name_cpus(struct dat_index *index, size_t first, uint32_t buffer)
{
	for (size_t i = 0; i < index->stats.count; i++) {
		const struct cpu_stats *stats = &index->stats.items[i];

		if (stats->buffer != buffer || !has_events(stats))
			continue;
		if (first < index->extents.count)
			index->extents.items[first++].cpu = stats->cpu;
		else
			index_add_missing(index, (int32_t)stats->cpu);
		if (stats->cpu >= index->trace->cpu_count)
			index->trace->cpu_count = stats->cpu + 1;
	}
	return first == index->extents.count;
}

bool recover_buffer(struct dat_index *index, uint64_t offset, const struct section *section)
{
	uint64_t room = index->file.size - section->start;
	size_t first = index->extents.count;
	struct section following;
	/* A writer fills the size in last, so one that was stopped leaves 0. */
	bool is_unfinished =
		!section->size &&
		!(section_peek(&index->file, section->start, &following) && following.size <= room);
	struct search search = {
		.index = index,
		.next = { .page_size = index_default_page_size(index),
			  .is_compressed = section->is_compressed },
		.is_cut = is_unfinished || section->size > room,
	};
	bool is_awaited = find_awaited(index, &search.next.buffer);

	search.end = section->start + (search.is_cut ? room : section->size);
	if (section->is_compressed)
		find_compressed(&search, section->start);
	else
		find_plain(&search, section->start);
	if (first == index->extents.count)
		return false;
	if (is_awaited)
		index->buffers.items[search.next.buffer].offset = offset;
	if (!is_awaited || !name_cpus(index, first, search.next.buffer) || search.is_unsure)
		index_add_missing(index, -1);
	return true;
}

void recover_mark_missing(struct dat_index *index)
{
	uint32_t buffer;

	/* Without counters, nothing says how many buffers there were. */
	if (!index->stats.count || find_awaited(index, &buffer))
		index_add_missing(index, -1);
}
