#include "trace/dat/writer.h"

#include <errno.h>
#include <unistd.h>

#include "base/map.h"
#include "base/thread.h"
#include "trace/dat/encode.h"
#include "trace/dat/target.h"

enum { CHUNK_PAGES = 10, COPY_SIZE = 256 << 10, TABLE_COUNT = TABLE_STRINGS + 1 };

struct spooled_chunk {
	uint64_t offset;
	size_t size;
};

struct cpu_pages {
	struct buf waiting;
	VECTOR(struct spooled_chunk) chunks;
	uint64_t size; /* of those */
};

struct dat_writer {
	struct page_sink sink;
	struct target target;
	struct draft spool;
	bool is_published;
	uint64_t size;
	int failure; /* an errno value */

	struct page_layout layout;
	struct dat_contents contents;
	struct encoder encoder;
	VECTOR(struct cpu_pages) cpus;
	VECTOR(struct stored_format) formats;
	size_t formats_spooled;
	struct buf tables[TABLE_COUNT];
	size_t tables_spooled[TABLE_COUNT];

	uint64_t flushed_size;
	bool is_idle; /* the last flush had nothing new */
	pthread_t syncer;
	bool has_syncer;
};

static int report(const struct dat_writer *writer, struct error *error)
{
	int code = writer->failure;

	if (!code)
		return 0;
	return error_set(error, "cannot write %s: %s; %s%s", writer->target.name, strerror(code),
			 code == ENOSPC || code == EDQUOT || code == EFBIG
				 ? "make room, or name another place with -o"
				 : "name a file in a writable directory with -o",
			 writer->is_published ? " (rdmatrace can read what was saved until now)"
					      : "");
}

static void write_out(struct dat_writer *writer, int fd)
{
	struct buf *out = &writer->encoder.out;

	if (!writer->failure)
		writer->failure = write_whole(fd, out->data, out->length);
	writer->size += out->length;
	out->length = 0;
}

/* Formats and names go before any page that needs them. */
static void spool_descriptions(struct dat_writer *writer)
{
	if (writer->formats_spooled < writer->formats.count)
		encode_formats(&writer->encoder, writer->formats.items + writer->formats_spooled,
			       writer->formats.count - writer->formats_spooled);
	writer->formats_spooled = writer->formats.count;
	for (enum trace_table table = 0; table <= TABLE_STRINGS; table++) {
		const struct buf *text = &writer->tables[table];
		size_t done = writer->tables_spooled[table];

		if (done < text->length)
			encode_table(&writer->encoder, table,
				     (struct span){ text->data + done, text->length - done });
		writer->tables_spooled[table] = text->length;
	}
	write_out(writer, writer->spool.fd);
}

static void spool_pages(struct dat_writer *writer, uint32_t cpu)
{
	struct cpu_pages *pages = &writer->cpus.items[cpu];
	struct buf *out = &writer->encoder.out;

	spool_descriptions(writer);
	encode_section_header(out, SECTION_SPOOL_PAGES, false, 0);
	encode_number(out, cpu, 4);

	size_t start = out->length;

	encode_chunk(&writer->encoder, buf_span(&pages->waiting));

	uint64_t section_size = out->length - SECTION_HEADER_SIZE;

	memcpy(out->data + SECTION_HEADER_SIZE - 8, &section_size, 8);
	*vector_push(&pages->chunks) =
		(struct spooled_chunk){ writer->size + start, out->length - start };
	pages->size += out->length - start;
	pages->waiting.length = 0;
	write_out(writer, writer->spool.fd);
}

static void spool_everything(struct dat_writer *writer)
{
	spool_descriptions(writer);
	for (uint32_t cpu = 0; cpu < writer->cpus.count; cpu++)
		if (writer->cpus.items[cpu].waiting.length)
			spool_pages(writer, cpu);
}

static struct cpu_pages *pages_of(struct dat_writer *writer, uint32_t cpu)
{
	while (writer->cpus.count <= cpu)
		*vector_push(&writer->cpus) = (struct cpu_pages){ 0 };
	return &writer->cpus.items[cpu];
}

static void put_page(struct page_sink *sink, uint32_t cpu, const uint8_t *page)
{
	struct dat_writer *writer = container_of(sink, struct dat_writer, sink);
	struct buf *waiting = &pages_of(writer, cpu)->waiting;

	buf_add(waiting, page, writer->layout.size);
	if (waiting->length == (size_t)CHUNK_PAGES * writer->layout.size)
		spool_pages(writer, cpu);
}

static void start_empty(struct dat_writer *writer, struct target target, struct page_layout layout,
			const char *clock)
{
	*writer = (struct dat_writer){
		.sink = { put_page },
		.target = target,
		.spool.fd = -1,
		.layout = layout,
		.contents = { .layout = &writer->layout, .clock = clock, .is_spool = true },
	};
}

int dat_writer_begin(struct dat_writer *writer, struct error *error)
{
	if (!writer->failure)
		writer->failure = target_open_draft(&writer->target, &writer->spool);
	encode_start(&writer->encoder, &writer->contents);
	encode_index(&writer->encoder, &writer->contents);
	write_out(writer, writer->spool.fd);
	return report(writer, error);
}

struct dat_writer *dat_writer_open(const char *path, const struct page_layout *layout,
				   const char *clock, struct error *error)
{
	struct dat_writer *writer = xmalloc(sizeof(*writer));
	struct target target;
	int failure = target_open(&target, path);

	start_empty(writer, target, *layout, clock);
	writer->failure = failure;
	if (!dat_writer_begin(writer, error))
		return writer;
	dat_writer_free(writer);
	return NULL;
}

void dat_writer_spare_occupant(struct dat_writer *writer)
{
	writer->target.found.kind = OCCUPANT_LIVE;
}

const char *dat_writer_path(const struct dat_writer *writer)
{
	return writer->target.name;
}

bool dat_writer_is_stream(const struct dat_writer *writer)
{
	return writer->target.stream >= 0;
}

struct page_sink *dat_writer_pages(struct dat_writer *writer)
{
	return &writer->sink;
}

void dat_writer_add_format(struct dat_writer *writer, const char *system, const char *text)
{
	*vector_push(&writer->formats) = (struct stored_format){ xstrdup(system), xstrdup(text) };
}

void dat_writer_add_lines(struct dat_writer *writer, enum trace_table table, struct span lines)
{
	buf_add(&writer->tables[table], lines.text, lines.length);
}

void dat_writer_add_stats(struct dat_writer *writer, const struct cpu_stats *stats)
{
	pages_of(writer, stats->cpu);
	*vector_push(&writer->contents.stats) = *stats;
}

static void *sync_spool(void *writer)
{
	fdatasync(((const struct dat_writer *)writer)->spool.fd);
	return NULL;
}

/* The crash may be the kernel's. A slow disk must not hold the caller up, hence the thread. */
static void start_sync(struct dat_writer *writer)
{
	if (!writer->has_syncer || !pthread_tryjoin_np(writer->syncer, NULL))
		writer->has_syncer = thread_start(&writer->syncer, sync_spool, writer);
}

static void mark_time(struct dat_writer *writer, uint64_t complete_until, bool is_snapshot)
{
	struct buf *out = &writer->encoder.out;

	encode_section_header(out, SECTION_SPOOL_TIME, false, is_snapshot ? 16 : 8);
	encode_number(out, complete_until, 8);
	if (is_snapshot)
		encode_number(out, spool_identity(writer->spool.fd), 8);
	write_out(writer, writer->spool.fd);
	writer->flushed_size = writer->size;
	/* A mark that follows no new event is not worth waking a disk for. */
	if (writer->is_published && (is_snapshot || !writer->is_idle))
		start_sync(writer);
}

int dat_writer_flush(struct dat_writer *writer, uint64_t complete_until, struct error *error)
{
	bool was_idle = writer->is_idle;

	spool_everything(writer);
	writer->is_idle = writer->size == writer->flushed_size;
	if (!was_idle || !writer->is_idle)
		mark_time(writer, complete_until, false);
	return report(writer, error);
}

int dat_writer_snapshot(struct dat_writer *writer, uint64_t complete_until, struct error *error)
{
	spool_everything(writer);
	mark_time(writer, complete_until, true);
	return report(writer, error);
}

int dat_writer_publish(struct dat_writer *writer, struct error *error)
{
	if (!writer->failure)
		writer->failure = target_place(&writer->target, &writer->spool);
	writer->is_published = !writer->failure && !dat_writer_is_stream(writer);
	return report(writer, error);
}

/* trace-cmd would take either of a task's names, so only the last one stays. */
static void keep_last_names(struct buf *tasks)
{
	struct buf kept = { 0 };
	struct map last = { 0 };
	char *rest = buf_string(tasks), *line;

	while ((line = strsep(&rest, "\n")))
		if (*line)
			map_put(&last, strtoull(line, NULL, 10), 0, line);
	map_for_each(line, &last)
		buf_addf(&kept, "%s\n", line);
	map_free(&last, NULL);
	buf_free(tasks);
	*tasks = kept;
}

static void encode_front(struct dat_writer *writer)
{
	struct dat_contents *contents = &writer->contents;
	struct encoder *encoder = &writer->encoder;

	contents->is_spool = false;
	contents->cpu_count = (uint32_t)max_u64(writer->cpus.count, 1);
	for (uint32_t cpu = 0; cpu < writer->cpus.count; cpu++)
		if (writer->cpus.items[cpu].size)
			*vector_push(&contents->cpus) =
				(struct stored_cpu){ cpu, writer->cpus.items[cpu].size };
	keep_last_names(&writer->tables[TABLE_TASKS]);
	encode_start(encoder, contents);
	contents->sections[SECTION_FORMATS] =
		encode_formats(encoder, writer->formats.items, writer->formats.count);
	for (enum trace_table table = 0; table <= TABLE_STRINGS; table++)
		contents->sections[table_sections[table].id] =
			encode_table(encoder, table, buf_span(&writer->tables[table]));
	encode_index(encoder, contents);
}

static void copy_chunks(struct dat_writer *writer, const struct cpu_pages *pages, int fd)
{
	const struct dat_file spool = { .fd = writer->spool.fd, .size = UINT64_MAX };
	struct buf *out = &writer->encoder.out;

	encode_number(out, pages->chunks.count, 4);
	for (size_t i = 0; i < pages->chunks.count && !writer->failure; i++) {
		struct spooled_chunk chunk = pages->chunks.items[i];

		if (file_read(&spool, chunk.offset, buf_reserve(out, chunk.size), chunk.size) <
		    chunk.size)
			writer->failure = EIO;
		out->length += chunk.size;
		if (out->length >= COPY_SIZE)
			write_out(writer, fd);
	}
}

static void write_finished(struct dat_writer *writer, int fd)
{
	writer->size = 0;
	encode_front(writer);
	for (size_t cpu = 0; cpu < writer->cpus.count; cpu++)
		if (writer->cpus.items[cpu].size)
			copy_chunks(writer, &writer->cpus.items[cpu], fd);
	write_out(writer, fd);
}

int dat_writer_finish(struct dat_writer *writer, struct error *error)
{
	struct draft finished = { .fd = -1 };

	spool_everything(writer);
	if (dat_writer_is_stream(writer)) {
		write_finished(writer, writer->target.stream);
		return report(writer, error);
	}
	if (!writer->failure)
		writer->failure = target_open_draft(&writer->target, &finished);
	write_finished(writer, finished.fd);
	if (!writer->failure && fdatasync(finished.fd) && errno != EINVAL)
		writer->failure = errno;
	if (!writer->failure)
		writer->failure = target_place(&writer->target, &finished);
	draft_close(&finished);
	return report(writer, error);
}

uint64_t dat_writer_size(const struct dat_writer *writer)
{
	return writer->size;
}

void dat_writer_empty(struct dat_writer *writer)
{
	if (writer->has_syncer)
		pthread_join(writer->syncer, NULL);
	draft_close(&writer->spool);
	for (size_t i = 0; i < writer->cpus.count; i++) {
		buf_free(&writer->cpus.items[i].waiting);
		free(writer->cpus.items[i].chunks.items);
	}
	for (size_t i = 0; i < writer->formats.count; i++) {
		free(writer->formats.items[i].system);
		free(writer->formats.items[i].text);
	}
	for (size_t i = 0; i < TABLE_COUNT; i++)
		buf_free(&writer->tables[i]);
	encoder_free(&writer->encoder);
	free(writer->contents.stats.items);
	free(writer->contents.cpus.items);
	free(writer->cpus.items);
	free(writer->formats.items);
	start_empty(writer, writer->target, writer->layout, writer->contents.clock);
}

void dat_writer_free(struct dat_writer *writer)
{
	if (!writer)
		return;
	dat_writer_empty(writer);
	target_close(&writer->target);
	free(writer);
}
