/*
 * Indexes a recording that is still running, or was killed. After its options comes a log of
 * sections: more formats, more lines for a table, one CPU's next chunk, or a time up to which
 * nothing is missing. In a snapshot, the identity of the file follows that time.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/lock.h"
#include "base/map.h"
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

static void read_time(struct spool *spool, struct cursor *cursor)
{
	spool->complete_until = cursor_number(cursor, 8);
	if (cursor_left(cursor) >= 8)
		spool->saved_as = cursor_number(cursor, 8);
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
		read_time(&index->spool, &cursor);
	else if (!index_read_formats(index, &cursor))
		index_damaged(index, "the event formats", offset);
	cursor_free(&cursor);
	return true;
}

uint64_t spool_identity(int fd)
{
	struct statx status = { 0 };

	statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);

	const uint64_t parts[] = { status.stx_ino, (uint64_t)status.stx_btime.tv_sec,
				   status.stx_btime.tv_nsec };

	return hash_bytes((const char *)parts, sizeof(parts)) | 1;
}

/* The very file that was saved, with its lock gone, has lost its recorder since. */
static bool is_snapshot(const struct dat_index *index)
{
	enum lock_state lock = lock_test(index->file.fd);
	uint64_t saved_as = index->spool.saved_as;

	return lock == LOCK_HELD ||
	       (saved_as && (lock != LOCK_FREE || saved_as != spool_identity(index->file.fd)));
}

/* Returns where the log ends. Its last entry may be only half written, which is no damage. */
static uint64_t read_log(struct dat_index *index, uint64_t offset)
{
	struct section section;

	while (index->file.size - offset >= SECTION_HEADER_SIZE) {
		bool is_entry = section_peek(&index->file, offset, &section);

		if (is_entry && section.size > index->file.size - section.start)
			break;
		if (!is_entry || !read_entry(index, offset, &section)) {
			index_damaged(index, "its log", offset);
			index->spool.is_broken = true;
			break;
		}
		offset = section.start + section.size;
	}
	return offset;
}

void spool_read(struct dat_index *index, uint64_t offset)
{
	struct spool *spool = &index->spool;

	spool->is_spool = true;
	offset = read_log(index, offset);
	index_reaches(index, offset);
	spool->is_snapshot = is_snapshot(index);
	if (!spool->is_snapshot)
		trace_damaged(index->trace, "it was cut short before its recorder had finished it");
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
