/* The trace.dat source: feeds the pages that the index locates to the merge. */
#include <inttypes.h>

#include "base/map.h"
#include "trace/dat/cpu_merge.h"
#include "trace/dat/readahead.h"
#include "trace/dat/sequel.h"

enum {
	BATCH_BUDGET = 24 << 20, /* for the batches of all CPUs together */
	PLAIN_BATCH_SIZE = 128 << 10,
	COMPRESSED_BATCH_SIZE = 640 << 10,
	USUAL_CHUNK_PAGES = 10,
	WORTH_A_THREAD = 8 << 20,
	USUAL_EXPANSION = 16,
};

struct file_feed {
	struct feed feed;
	struct dat *dat;
	struct order order;
	struct batch batch;
	size_t pages_done; /* of the batch */
};

struct dat {
	struct source source;
	struct input input;
	struct type_table types;
	struct dat_index index;
	struct readahead readahead;
	struct file_feed *feeds; /* one for each extent, or NULL */
	struct cpu_merge *merge;
};

static struct page batch_page(const struct batch *batch, size_t number, size_t page_size)
{
	size_t at = number * page_size;

	return (struct page){ (const uint8_t *)batch->pages.data + at,
			      (size_t)min_u64(page_size, batch->pages.length - at),
			      batch->offsets.items[number] };
}

static void report_damage(struct trace *trace, uint32_t cpu, const struct batch *batch)
{
	if (batch->end == BATCH_CUT)
		trace_damaged(trace, "the data of CPU %u is cut off at byte %" PRIu64, cpu,
			      batch->damage_offset);
	else
		trace_damaged(trace, "CPU %u has corrupt compressed data at byte %" PRIu64, cpu,
			      batch->damage_offset);
}

static enum feed_status next_page(struct feed *base, struct page *page)
{
	struct file_feed *feed = container_of(base, struct file_feed, feed);
	struct source *source = &feed->dat->source;
	struct batch *batch = &feed->batch;

	while (feed->pages_done == batch->offsets.count) {
		if (batch->end == BATCH_LAST)
			return FEED_END;
		if (batch->end != BATCH_MORE) {
			report_damage(feed->dat->types.tally, base->cpu, batch);
			batch->end = batch->end == BATCH_CUT ? BATCH_LAST : BATCH_MORE;
			return FEED_DAMAGED;
		}
		readahead_take(&feed->dat->readahead, &feed->order, batch);
		feed->pages_done = 0;
		source->bytes_done += batch->bytes_read;
	}
	*page = batch_page(batch, feed->pages_done++, base->page_size);
	return FEED_PAGE;
}

/* Reads an extent apart from the merge, until `visit` returns true. Returns whether it did. */
static bool search_pages(struct dat *dat, const struct extent *extent,
			 bool (*visit)(size_t number, const struct page_header *,
				       struct page_walk *),
			 bool reports_damage)
{
	struct stream stream = stream_open(&dat->index.file, extent,
					   (size_t)extent->page_size * USUAL_CHUNK_PAGES);
	struct batch batch = { 0 };
	bool is_found = false;
	size_t number = 0;

	while (!is_found && batch.end != BATCH_LAST && batch.end != BATCH_CUT) {
		stream_read(&stream, &dat->readahead.workspace, &batch);
		for (size_t i = 0; i < batch.offsets.count && !is_found; i++, number++) {
			struct page page = batch_page(&batch, i, extent->page_size);
			struct page_header header;
			struct page_walk walk;

			is_found = page_open(&dat->index.layout, page.data, page.present,
					     extent->page_size, &walk, &header) &&
				   visit(number, &header, &walk);
		}
		if (reports_damage && (batch.end == BATCH_CUT || batch.end == BATCH_CORRUPT))
			report_damage(&dat->source.trace, extent->cpu, &batch);
	}
	batch_free(&batch);
	return is_found;
}

static bool has_entries(size_t number, const struct page_header *header, struct page_walk *walk)
{
	(void)number;
	(void)header;
	return walk->at != walk->end;
}

/* Whether this page tells where, or how many, events were overwritten better than a counter. */
static bool explains_overrun(size_t number, const struct page_header *header,
			     struct page_walk *walk)
{
	(void)walk;
	return header->follows_loss && (number || header->lost);
}

static bool has_readable_page(struct dat *dat, bool reports_damage)
{
	for (size_t i = 0; i < dat->index.extents.count; i++)
		if (search_pages(dat, &dat->index.extents.items[i], has_entries, reports_damage))
			return true;
	return false;
}

/* A file that is whole and holds no events is not an error. */
static int check_readable(struct dat *dat, struct error *error)
{
	struct trace *trace = &dat->source.trace;
	bool has_pages = has_readable_page(dat, false);

	if (has_pages && dat->types.ids.count)
		return 0;
	if (has_pages)
		index_damaged(&dat->index, "the event formats",
			      dat->index.sections[SECTION_FORMATS]);
	else
		has_readable_page(dat, true);
	if (!trace->damage.count)
		return 0;
	return error_set(error, "%s: no event can be read: %s", trace->name,
			 trace->damage.items[0]);
}

static struct counted_loss counted_loss(struct dat *dat, const struct extent *extent,
					const struct cpu_stats *stats)
{
	/* A full buffer takes events again only once something has read from it. */
	struct counted_loss loss = {
		.refused = stats->dropped + stats->commit_overrun,
		.refused_at_end = !stats->read && !stats->commit_overrun,
	};

	if (stats->overrun && !search_pages(dat, extent, explains_overrun, false))
		loss.overwritten = stats->overrun;
	return loss;
}

/* The counters of a CPU with no data matter only if its buffer was saved at all. */
static void add_lost_without_data(struct dat *dat, const struct map *stats_by_cpu)
{
	const struct dat_index *index = &dat->index;
	bool *is_saved = xcalloc(index->buffers.count, sizeof(*is_saved));
	const struct cpu_stats *stats;

	for (size_t i = 0; i < index->extents.count; i++)
		is_saved[index->extents.items[i].buffer] = true;
	map_for_each(stats, stats_by_cpu) {
		uint64_t lost = stats->overrun + stats->dropped + stats->commit_overrun;

		if (lost && is_saved[stats->buffer])
			cpu_merge_add_missing(dat->merge, (int32_t)stats->cpu, GAP_DROPPED, lost);
	}
	free(is_saved);
}

static void add_feeds(struct dat *dat, size_t batch_limit)
{
	const struct dat_index *index = &dat->index;
	struct map stats_by_cpu = { 0 };

	for (size_t i = 0; i < index->stats.count; i++) {
		struct cpu_stats *stats = &index->stats.items[i];

		map_put(&stats_by_cpu, stats->buffer, stats->cpu, stats);
	}
	dat->feeds = xcalloc(index->extents.count + 1, sizeof(*dat->feeds));
	for (size_t i = 0; i < index->extents.count; i++) {
		const struct extent *extent = &index->extents.items[i];
		const struct cpu_stats *stats =
			map_remove(&stats_by_cpu, extent->buffer, extent->cpu);
		size_t best = extent->is_compressed ? COMPRESSED_BATCH_SIZE : PLAIN_BATCH_SIZE;
		struct file_feed *feed = &dat->feeds[i];

		if (extent->is_compressed)
			best = (size_t)max_u64(best,
					       (uint64_t)extent->page_size * USUAL_CHUNK_PAGES);
		feed->dat = dat;
		feed->feed = (struct feed){ .next_page = next_page,
					    .cpu = extent->cpu,
					    .page_size = extent->page_size };
		feed->order.stream =
			stream_open(&index->file, extent, (size_t)min_u64(best, batch_limit));
		if (stats)
			feed->feed.loss = counted_loss(dat, extent, stats);
		cpu_merge_add_feed(dat->merge, &feed->feed);
	}
	add_lost_without_data(dat, &stats_by_cpu);
	map_free(&stats_by_cpu, NULL);
}

static enum gap_cause spool_ending(const struct spool *spool)
{
	if (spool->is_broken)
		return GAP_DAMAGED;
	return spool->is_snapshot ? GAP_SNAPSHOT : GAP_UNFINISHED;
}

static void start_reading(struct dat *dat)
{
	const struct dat_index *index = &dat->index;
	size_t batch_limit = BATCH_BUDGET / (size_t)max_u64(index->extents.count, 1);
	uint64_t unpacked = 0, page_size = 0;

	for (size_t i = 0; i < index->extents.count; i++) {
		const struct extent *extent = &index->extents.items[i];
		uint64_t size = elapsed(extent->start, min_u64(extent->end, index->file.size));

		dat->source.bytes_total += size;
		unpacked += extent->is_compressed ? size * USUAL_EXPANSION : size;
		page_size = max_u64(page_size, extent->page_size);
	}

	/* Reading ahead takes a second batch for each CPU, and each should hold a whole chunk. */
	bool reads_ahead =
		unpacked >= WORTH_A_THREAD && batch_limit / 2 >= page_size * USUAL_CHUNK_PAGES;

	dat->merge = cpu_merge_new(&dat->source, &dat->types, &index->layout, &index->clock);
	for (size_t i = 0; i < index->missing_cpus.count; i++)
		cpu_merge_add_missing(dat->merge, index->missing_cpus.items[i], GAP_DAMAGED, 0);
	if (index->spool.is_spool)
		cpu_merge_add_cut(dat->merge, spool_ending(&index->spool),
				  index->spool.complete_until);
	add_feeds(dat, reads_ahead ? batch_limit / 2 : batch_limit);
	if (reads_ahead)
		readahead_start(&dat->readahead);
}

static enum source_status dat_next(struct source *source, struct error *error)
{
	(void)error;
	return cpu_merge_next(container_of(source, struct dat, source)->merge);
}

static void dat_tally_in(struct source *source, struct trace *tally)
{
	struct dat *dat = container_of(source, struct dat, source);

	dat->types.tally = tally;
	cpu_merge_tally_in(dat->merge, tally);
}

static void dat_end_helper(struct source *source)
{
	readahead_stop(&container_of(source, struct dat, source)->readahead);
}

static bool dat_load_table(struct trace *trace, enum trace_table table, struct buf *out)
{
	return index_load_table(&container_of(trace, struct dat, source.trace)->index, table, out);
}

static void dat_rest(struct source *source)
{
	struct dat *dat = container_of(source, struct dat, source);

	readahead_free(&dat->readahead);
	for (size_t i = 0; dat->feeds && i < dat->index.extents.count; i++) {
		batch_free(&dat->feeds[i].batch);
		batch_free(&dat->feeds[i].order.batch);
	}
	free(dat->feeds);
	cpu_merge_free(dat->merge);
	index_free(&dat->index);
	input_close(&dat->input);
	types_rest(&dat->types);
}

static void dat_close(struct source *source)
{
	struct dat *dat = container_of(source, struct dat, source);

	if (!source->reopener.open)
		dat_rest(source);
	types_free(&dat->types);
	trace_release(&source->trace);
	free(dat);
}

bool dat_recognises(const struct input *input)
{
	static const char magic[] = "\x17\x08\x44tracing";
	size_t length = (size_t)min_u64(input->head_length, strlen(magic));

	/* A file that is cut off inside the magic is still ours to explain. */
	return length && !memcmp(input->head, magic, length);
}

struct source *dat_open(struct input *input, struct selector selector, struct error *error)
{
	if (input_make_seekable(input, error)) {
		input_close(input);
		return NULL;
	}

	struct dat *dat = xcalloc(1, sizeof(*dat));
	struct trace *trace = &dat->source.trace;

	dat->input = *input;
	dat->source.next = dat_next;
	dat->source.rest = dat_rest;
	dat->source.close = dat_close;
	dat->source.end_helper = dat_end_helper;
	dat->source.tally_in = dat_tally_in;
	trace->name = input->name;
	trace->load_table = dat_load_table;
	types_init(&dat->types, trace, selector);
	dat->index = (struct dat_index){ .trace = trace,
					 .types = &dat->types,
					 .file = { .fd = input->fd, .size = input->size } };
	if (index_read(&dat->index, error) ||
	    sequel_check(&dat->index.file, trace->name, dat->index.end, trace->damage.count,
			 error) ||
	    check_readable(dat, error)) {
		dat_close(&dat->source);
		return NULL;
	}
	if (*input->damage)
		trace_damaged(trace, "%s", input->damage);
	start_reading(dat);
	return &dat->source;
}
