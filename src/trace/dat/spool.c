/*
 * Indexes a recording that is still running, or was killed. After its options comes a log of
 * sections: more formats, more lines for a table, one CPU's next chunk, or a time up to which
 * nothing is missing.
 */
#include "trace/dat/index.h"

enum { CPU_SIZE = 4 };

static void add_chunk(struct dat_index *index, const struct section *section)
{
	struct spool *spool = &index->spool;
	uint8_t word[CPU_SIZE] = { 0 };

	file_read(&index->file, section->start, word, sizeof(word));

	uint64_t cpu = load_number(word, sizeof(word), index->file.swapped);

	if (cpu >= TRACE_MAX_CPUS) {
		index_add_missing(index, -1);
		return;
	}
	while (spool->cpus.count <= cpu)
		*vector_push(&spool->cpus) = (struct offsets){ 0 };
	*vector_push(&spool->cpus.items[cpu]) = section->start + CPU_SIZE;
}

static bool read_entry(struct dat_index *index, uint64_t offset, const struct section *section)
{
	if (section->id == SECTION_SPOOL_PAGES) {
		add_chunk(index, section);
		return true;
	}
	for (enum trace_table table = 0; table <= TABLE_STRINGS; table++) {
		if (section->id == table_sections[table].id) {
			*vector_push(&index->spool.tables[table]) = offset;
			return true;
		}
	}
	if (section->id != SECTION_FORMATS && section->id != SECTION_SPOOL_TIME)
		return false;

	struct cursor cursor = section_open(&index->file, offset, (enum section_id)section->id);

	if (section->id == SECTION_SPOOL_TIME)
		index->spool.complete_until = cursor_number(&cursor, 8);
	else if (!index_read_formats(index, &cursor))
		index_damaged(index, "the event formats", offset);
	cursor_free(&cursor);
	return true;
}

void spool_read(struct dat_index *index, uint64_t offset)
{
	struct spool *spool = &index->spool;
	struct section section;

	spool->is_spool = true;
	trace_damaged(index->trace,
		      "its recording is still running or was cut short, so its end is missing");
	while (section_peek(&index->file, offset, &section) &&
	       section.size <= index->file.size - section.start &&
	       read_entry(index, offset, &section))
		offset = section.start + section.size;
	for (uint32_t cpu = 0; cpu < spool->cpus.count; cpu++) {
		const struct offsets *chunks = &spool->cpus.items[cpu];

		if (chunks->count)
			index_add_extent(index,
					 (struct extent){ .cpu = cpu,
							  .page_size = index->trace->page_size,
							  .is_compressed = true,
							  .start = chunks->items[0],
							  .end = offset,
							  .chunks = chunks->items,
							  .chunk_count = chunks->count });
	}
}

void spool_free(struct spool *spool)
{
	for (size_t i = 0; i < spool->cpus.count; i++)
		free(spool->cpus.items[i].items);
	for (size_t i = 0; i < ARRAY_SIZE(spool->tables); i++)
		free(spool->tables[i].items);
	free(spool->cpus.items);
}
