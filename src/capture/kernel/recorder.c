#include "capture/kernel/recorder.h"

#include <stdio.h>

#include "capture/kernel/ring.h"
#include "trace/dat/writer.h"

struct recorder {
	struct listener listener;
	struct capture *capture;
	const char *path;
	struct dat_writer *writer; /* NULL once a stream has had its file */
	bool is_writing;	   /* not while a ring waits */
	size_t formats_written, strings_written, symbols_written;
	uint64_t saved_size;
	bool is_stream;
	struct ring ring; /* its limit is 0 if there is none */
};

static void put_page(struct page_sink *sink, uint32_t cpu, const uint8_t *page)
{
	struct recorder *recorder = container_of(sink, struct recorder, listener.pages);

	if (recorder->ring.limit) {
		ring_add(&recorder->ring, cpu, page);
		return;
	}
	sink = dat_writer_pages(recorder->writer);
	sink->put(sink, cpu, page);
}

static void write_task(struct listener *listener, int32_t pid, const char *name)
{
	char line[64];

	snprintf(line, sizeof(line), "%d %s\n", pid, name);
	dat_writer_add_lines(container_of(listener, struct recorder, listener)->writer, TABLE_TASKS,
			     span_of(line));
}

static void write_new_lines(struct recorder *recorder, enum trace_table table, struct span all,
			    size_t *written)
{
	dat_writer_add_lines(recorder->writer, table,
			     (struct span){ all.text + *written, all.length - *written });
	*written = all.length;
}

static void write_new_symbols(struct recorder *recorder)
{
	write_new_lines(recorder, TABLE_SYMBOLS, buf_span(&recorder->capture->symbols.lines),
			&recorder->symbols_written);
}

static void write_new_formats(struct listener *listener)
{
	struct recorder *recorder = container_of(listener, struct recorder, listener);
	const struct capture *capture = recorder->capture;

	if (!recorder->is_writing)
		return;
	while (recorder->formats_written < capture->catalogue.formats.count) {
		const struct stored_format *format =
			&capture->catalogue.formats.items[recorder->formats_written++];

		dat_writer_add_format(recorder->writer, format->system, format->text);
	}
	write_new_lines(recorder, TABLE_STRINGS, buf_span(&capture->strings),
			&recorder->strings_written);
}

static int open_writer(struct recorder *recorder, struct error *error)
{
	const struct capture *capture = recorder->capture;

	if (!recorder->writer) {
		recorder->writer =
			dat_writer_open(recorder->path, &capture->layout, CAPTURE_CLOCK, error);
		if (!recorder->writer)
			return -1;
	} else if (dat_writer_begin(recorder->writer, error)) {
		dat_writer_empty(recorder->writer);
		return -1;
	}
	recorder->is_writing = true;
	recorder->formats_written = recorder->strings_written = recorder->symbols_written = 0;
	write_new_formats(&recorder->listener);
	return 0;
}

/* A pipe's reader waits for its end. A file stays ours, so that no other recorder replaces it. */
static void close_writer(struct recorder *recorder)
{
	recorder->is_writing = false;
	if (!recorder->is_stream) {
		dat_writer_empty(recorder->writer);
		return;
	}
	dat_writer_free(recorder->writer);
	recorder->writer = NULL;
}

struct recorder *recorder_open(struct capture *capture, const char *path, uint64_t ring_size,
			       struct error *error)
{
	struct recorder *recorder = xmalloc(sizeof(*recorder));

	*recorder = (struct recorder){
		.listener = { { put_page }, ring_size ? NULL : write_task, write_new_formats },
		.capture = capture,
		.path = path,
		.ring = ring_open(&capture->layout, capture->cpus.count, ring_size),
	};
	/* A ring tries the path too: better to fail now than when the fault has come. */
	if (open_writer(recorder, error) || dat_writer_flush(recorder->writer, 0, error)) {
		recorder_free(recorder);
		return NULL;
	}
	recorder->is_stream = dat_writer_is_stream(recorder->writer);
	if (!ring_size)
		capture_put_preamble(capture, capture->opened_at, 0, &recorder->listener.pages);
	else if (!recorder->is_stream)
		close_writer(recorder);
	capture_listen(capture, &recorder->listener);
	return recorder;
}

bool recorder_is_stream(const struct recorder *recorder)
{
	return recorder->is_stream;
}

const char *recorder_path(const struct recorder *recorder)
{
	return recorder->writer ? dat_writer_path(recorder->writer) : recorder->path;
}

int recorder_flush(struct recorder *recorder, struct error *error)
{
	if (recorder->ring.limit)
		return 0;
	write_new_symbols(recorder);
	return dat_writer_flush(recorder->writer, capture_complete_until(recorder->capture), error);
}

int recorder_snapshot(struct recorder *recorder, struct error *error)
{
	write_new_symbols(recorder);
	return dat_writer_snapshot(recorder->writer, capture_complete_until(recorder->capture),
				   error);
}

int recorder_publish(struct recorder *recorder, struct error *error)
{
	if (recorder->ring.limit)
		return 0;
	return recorder_flush(recorder, error) ? -1 : dat_writer_publish(recorder->writer, error);
}

static void write_ring(struct recorder *recorder)
{
	const struct capture *capture = recorder->capture;
	struct page_sink *sink = dat_writer_pages(recorder->writer);
	uint64_t start = min_u64(ring_start(&recorder->ring), monotonic_now());
	bool is_whole = recorder_events(recorder) == capture->events;
	const struct captured_task *task;

	capture_put_preamble(capture, is_whole ? capture->opened_at : start - 1,
			     ring_forgotten_until(&recorder->ring, capture->cpus.count - 1), sink);
	ring_replay(&recorder->ring, sink);
	map_for_each(task, &capture->tasks)
		if (task->last_seen >= start && task->name[0])
			write_task(&recorder->listener, task->pid, task->name);
}

int recorder_save(struct recorder *recorder, struct error *error)
{
	const struct capture *capture = recorder->capture;

	if (!recorder->is_writing && open_writer(recorder, error))
		return -1;
	if (recorder->ring.limit)
		write_ring(recorder);
	write_new_symbols(recorder);
	for (size_t cpu = 0; cpu < capture->cpus.count; cpu++) {
		struct cpu_stats stats = capture->cpus.items[cpu].stats;

		stats.overrun += recorder->ring.cpus[cpu].forgotten;
		stats.read = elapsed(recorder->ring.cpus[cpu].forgotten, stats.read);
		dat_writer_add_stats(recorder->writer, &stats);
	}

	/* If there is no room for the finished file, the spool should hold all there is. */
	int status = recorder_flush(recorder, error) || dat_writer_finish(recorder->writer, error);

	recorder->saved_size = dat_writer_size(recorder->writer);
	close_writer(recorder);
	return -status;
}

uint64_t recorder_events(const struct recorder *recorder)
{
	uint64_t events = recorder->capture->events;

	for (size_t cpu = 0; cpu + 1 < recorder->ring.cpu_count; cpu++)
		events -= recorder->ring.cpus[cpu].forgotten;
	return events;
}

uint64_t recorder_size(const struct recorder *recorder)
{
	return recorder->ring.limit ? recorder->ring.size : dat_writer_size(recorder->writer);
}

uint64_t recorder_saved_size(const struct recorder *recorder)
{
	return recorder->saved_size;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	dat_writer_free(recorder->writer);
	ring_free(&recorder->ring);
	free(recorder);
}
