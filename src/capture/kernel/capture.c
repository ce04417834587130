#include "capture/kernel/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/host/host.h"
#include "capture/kernel/instance.h"
#include "trace/probe_spec.h"

enum {
	BATCH_PAGES = 16,
	ALL_BUFFERS_SIZE = 256 << 20,
	MIN_BUFFER_SIZE = 1 << 20,
	MAX_BUFFER_SIZE = 8 << 20,
	MAX_TASKS = 1 << 16,
	PID_AT = 4,
};

/* An event takes its time before it can be read. No writer is held up longer than this. */
#define COMMIT_SLACK (100 * NS_PER_MS)
#define LONGEST_PAUSE (100 * NS_PER_MS)

/* A new instance takes its options from the top one, where they may be anything. */
static const char *const options[][2] = {
	{ "overwrite", "1" }, /* only then does the kernel mark where it lost events */
	{ "record-cmd", "1" },
	{ "stacktrace", "0" },
	{ "userstacktrace", "0" },
};

static void put_to_all(struct page_sink *sink, uint32_t cpu, const uint8_t *page)
{
	const struct capture *capture = container_of(sink, struct broadcast, sink)->capture;

	for (size_t i = 0; i < capture->listeners.count; i++)
		capture->listeners.items[i]->pages.put(&capture->listeners.items[i]->pages, cpu,
						       page);
}

static uint32_t facts_cpu(const struct capture *capture)
{
	return (uint32_t)capture->cpus.count - 1;
}

static void add_cpu(struct capture *capture, int fd)
{
	uint32_t number = (uint32_t)capture->cpus.count;

	*vector_push(&capture->cpus) = (struct captured_cpu){ .fd = fd, .stats.cpu = number };
}

static int open_cpus(struct capture *capture, struct error *error)
{
	struct host_names names = host_list((struct host_files){ "" }, "%s/per_cpu",
					    instance_directory(capture->instance));
	uint64_t count = 0;

	for (size_t i = 0; i < names.count; i++)
		count = max_u64(count, strtoull(names.items[i] + strlen("cpu"), NULL, 10) + 1);
	host_names_free(&names);
	for (uint32_t cpu = 0; cpu < min_u64(count, TRACE_MAX_CPUS - 1); cpu++) {
		int fd = instance_open_file(capture->instance, O_RDONLY | O_NONBLOCK,
					    "per_cpu/cpu%u/trace_pipe_raw", cpu);

		if (fd < 0 && errno != ENOENT && errno != ENODEV)
			return error_errno(error, "cannot open the trace buffer of CPU %u", cpu);
		add_cpu(capture, fd);
	}
	add_cpu(capture, -1);
	return 0;
}

static int size_buffers(struct capture *capture, uint64_t size, struct error *error)
{
	uint64_t share = ALL_BUFFERS_SIZE / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	char kilobytes[32];

	capture->buffer_size =
		size ? size : max_u64(min_u64(share, MAX_BUFFER_SIZE), MIN_BUFFER_SIZE);
	/*
	 * Linux 6.1 has one flag for "the buffers are allocated". Sizing ours first would set it,
	 * and leave the top buffer at a few kilobytes for good. This has the kernel allocate that
	 * one.
	 */
	instance_write(capture->instance, "0", "events/enable");
	snprintf(kilobytes, sizeof(kilobytes), "%" PRIu64, max_u64(capture->buffer_size >> 10, 1));
	if (!instance_write(capture->instance, kilobytes, "buffer_size_kb"))
		return 0;
	return error_set(
		error,
		"the kernel cannot give each CPU a buffer of %s: %s; ask for less with --buffer",
		show_bytes(capture->buffer_size).text, strerror(errno));
}

/* The kernel keeps the strings of an unloaded module, so none of them ever changes. */
static void read_strings(struct capture *capture)
{
	char *text = instance_read_shared(capture->instance, "printk_formats");
	struct map known = { 0 };

	for (const char *line = buf_string(&capture->strings); *line; line = strchr(line, '\n') + 1)
		map_put(&known, hash_bytes(line, strcspn(line, "\n")), 0, capture);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line && !map_get(&known, hash_text(line), 0))
			buf_addf(&capture->strings, "%s\n", line);
	map_free(&known, NULL);
	free(text);
}

static int prepare(struct capture *capture, uint64_t buffer_size, struct error *error)
{
	char *header = instance_read(capture->instance, "events/header_page");

	capture->layout = page_layout_native((unsigned)sysconf(_SC_PAGESIZE));
	if (header)
		page_layout_parse(&capture->layout, span_of(header));
	free(header);
	capture->batch = xmalloc((size_t)BATCH_PAGES * capture->layout.size);
	read_strings(capture);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		instance_write(capture->instance, options[i][1], "options/%s", options[i][0]);
	if (instance_write(capture->instance, CAPTURE_CLOCK, "trace_clock"))
		return error_errno(error, "cannot choose the trace clock " CAPTURE_CLOCK);
	return size_buffers(capture, buffer_size, error) || open_cpus(capture, error) ? -1 : 0;
}

static void note_task(struct capture *capture, int32_t pid, uint64_t time)
{
	struct captured_task *task = map_get(&capture->tasks, (uint32_t)pid, 0);

	if (!task) {
		task = xcalloc(1, sizeof(*task));
		task->pid = pid;
		map_put(&capture->tasks, (uint32_t)pid, 0, task);
	}
	task->last_seen = time;
}

struct capture *capture_open(uint64_t buffer_size, struct error *error)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	struct buf host = { 0 };

	capture->opened_at = monotonic_now();
	capture->instance = instance_open(error);
	if (!capture->instance || prepare(capture, buffer_size, error)) {
		capture_free(capture);
		return NULL;
	}
	for (enum fact_kind kind = 0; kind < FACT_KIND_COUNT; kind++) {
		struct buf format = { 0 };

		fact_format(kind, &format);
		catalogue_add(&capture->catalogue, FACT_SYSTEM, buf_string(&format));
		buf_free(&format);
	}
	fact_pack_host(&host);
	*vector_push(&capture->preamble) = (struct lasting_fact){ host, 0 };
	return capture;
}

void capture_add_format(struct capture *capture, const char *system, const char *text)
{
	const char *added = catalogue_add(&capture->catalogue, system, text);

	if (!added)
		return;
	symbols_add_format(&capture->symbols, added, capture->layout.long_size);
	if (!strcmp(system, PROBE_SYSTEM))
		owners_watch(&capture->owners, added);
}

void capture_follow_modules(struct capture *capture)
{
	read_strings(capture);
	for (size_t i = 0; i < capture->listeners.count; i++)
		capture->listeners.items[i]->redescribe(capture->listeners.items[i]);
}

void capture_note_emptied(struct capture *capture)
{
	for (size_t i = 0; i < capture->cpus.count; i++)
		capture->cpus.items[i].before_emptied = capture->cpus.items[i].stats;
}

void fact_batch_open(struct fact_batch *batch, struct capture *capture, uint64_t time)
{
	uint64_t passed_on = capture->cpus.items[facts_cpu(capture)].complete_until;

	capture->last_fact_time = max_u64(max_u64(time, passed_on), capture->last_fact_time);
	batch->all = (struct broadcast){ { put_to_all }, capture };
	batch->builder = page_builder_open(&capture->layout, facts_cpu(capture), &batch->all.sink);
}

void fact_batch_add(struct fact_batch *batch, enum fact_kind kind, const union fact_value *values)
{
	struct buf record = { 0 };

	fact_pack(kind, values, &record);
	page_builder_add(&batch->builder, batch->all.capture->last_fact_time, record.data,
			 record.length);
	buf_free(&record);
}

void fact_batch_close(struct fact_batch *batch)
{
	page_builder_close(&batch->builder);
}

void capture_add_fact_at(struct capture *capture, uint64_t time, enum fact_kind kind,
			 const union fact_value *values)
{
	struct fact_batch batch;

	fact_batch_open(&batch, capture, time);
	fact_batch_add(&batch, kind, values);
	fact_batch_close(&batch);
}

void capture_add_fact(struct capture *capture, enum fact_kind kind, const union fact_value *values)
{
	struct buf record = { 0 };

	if (capture->has_started) {
		capture_add_fact_at(capture, monotonic_now(), kind, values);
		return;
	}
	fact_pack(kind, values, &record);
	*vector_push(&capture->preamble) = (struct lasting_fact){ record, 0 };
}

bool capture_add_lasting_fact(struct capture *capture, enum fact_kind kind,
			      const union fact_value *values)
{
	struct lasting_fact fact = { 0 };

	fact_pack(kind, values, &fact.record);
	for (size_t i = 0; i < capture->preamble.count; i++) {
		const struct buf *known = &capture->preamble.items[i].record;

		if (known->length == fact.record.length &&
		    !memcmp(known->data, fact.record.data, known->length)) {
			buf_free(&fact.record);
			return false;
		}
	}
	if (capture->has_started) {
		/* As early as can be, so that it comes before the events that it is about. */
		capture_add_fact_at(capture, 0, kind, values);
		fact.time = capture->last_fact_time;
	}
	*vector_push(&capture->preamble) = fact;
	return true;
}

void capture_put_preamble(const struct capture *capture, uint64_t time, uint64_t until,
			  struct page_sink *sink)
{
	struct page_builder builder = page_builder_open(&capture->layout, facts_cpu(capture), sink);

	for (size_t i = 0; i < capture->preamble.count; i++) {
		const struct lasting_fact *fact = &capture->preamble.items[i];

		if (fact->time <= until)
			page_builder_add(&builder, time, fact->record.data, fact->record.length);
	}
	page_builder_close(&builder);
}

void capture_listen(struct capture *capture, struct listener *listener)
{
	*vector_push(&capture->listeners) = listener;
}

int capture_start(struct capture *capture, struct error *error)
{
	capture->has_started = true;
	capture->last_fact_time = monotonic_now();
	if (instance_write(capture->instance, "1", "tracing_on"))
		return error_errno(error, "cannot switch tracing on");
	return 0;
}

static struct cpu_stats read_counters(struct capture *capture, uint32_t cpu)
{
	char *text = instance_read(capture->instance, "per_cpu/cpu%u/stats", cpu);
	struct cpu_stats stats = cpu_stats_parse(text ? text : "");
	const struct cpu_stats *before = &capture->cpus.items[cpu].before_emptied;

	stats.overrun += before->overrun;
	stats.dropped += before->dropped;
	stats.commit_overrun += before->commit_overrun;
	free(text);
	return stats;
}

/* All that is done for each event. */
static uint64_t survey(struct capture *capture, uint8_t *page, struct page_walk walk)
{
	bool has_symbols = capture->symbols.places_by_id.count;
	struct page_record record;
	uint64_t count = 0;

	for (int32_t last_pid = 0; page_next(&walk, false, &record) == PAGE_RECORD; count++) {
		int32_t pid = record.size < PID_AT + 4
				      ? 0
				      : (int32_t)load_number(record.data + PID_AT, 4, false);

		catalogue_renumber(&capture->catalogue, page + (record.data - page));
		if (pid != last_pid && pid > 0)
			note_task(capture, last_pid = pid, walk.time);
		if (has_symbols)
			symbols_note_record(&capture->symbols, &record);
		owners_note_record(capture, &record);
	}
	return count;
}

static void take_page(struct capture *capture, uint32_t cpu, uint8_t *page)
{
	struct cpu_stats *stats = &capture->cpus.items[cpu].stats;
	struct broadcast all = { { put_to_all }, capture };
	size_t size = capture->layout.size;
	struct page_header header;
	struct page_walk walk;

	if (!page_open(&capture->layout, page, size, size, &walk, &header))
		return;

	uint64_t count = survey(capture, page, walk);

	stats->read += count;
	capture->events += count;
	if (!header.follows_loss) {
		put_to_all(&all.sink, cpu, page);
		return;
	}

	/* A full page has no room to say how many were lost, so it is packed anew with a count. */
	uint64_t lost = elapsed(stats->overrun, read_counters(capture, cpu).overrun);
	struct page_builder builder = page_builder_open(&capture->layout, cpu, &all.sink);

	stats->overrun += lost;
	capture->lost += lost;
	page_builder_lose(&builder, lost);
	page_builder_copy(&builder, page, size);
	page_builder_close(&builder);
}

/* Gives the bytes read. It stops after a buffer's worth, so that every CPU has its turn. */
static int64_t drain_cpu(struct capture *capture, uint32_t number, uint64_t now)
{
	struct captured_cpu *cpu = &capture->cpus.items[number];
	size_t size = capture->layout.size;
	struct iovec pages[BATCH_PAGES];
	int64_t total = 0;

	for (size_t i = 0; i < BATCH_PAGES; i++)
		pages[i] = (struct iovec){ capture->batch + i * size, size };
	while ((uint64_t)total <= capture->buffer_size) {
		ssize_t got = cpu->fd < 0 ? 0 : readv(cpu->fd, pages, BATCH_PAGES);

		if (got < 0 && errno != EAGAIN && errno != ENODEV)
			return -1;
		for (size_t at = 0; got > 0 && at + size <= (size_t)got; at += size)
			take_page(capture, number, capture->batch + at);
		total += got > 0 ? got : 0;
		if (got < (ssize_t)(BATCH_PAGES * size)) {
			cpu->complete_until = elapsed(COMMIT_SLACK, now);
			break;
		}
	}
	return total;
}

int capture_drain(struct capture *capture, uint64_t *pause, struct error *error)
{
	uint64_t now = monotonic_now(), most = 0;

	for (uint32_t cpu = 0; cpu < capture->cpus.count; cpu++) {
		int64_t got = drain_cpu(capture, cpu, now);

		if (got < 0)
			return error_errno(error, "cannot read the trace buffer of CPU %u", cpu);
		most = max_u64(most, (uint64_t)got);
	}
	/* Polling would wake us for each event on older kernels. The pause follows the load. */
	if (most > capture->buffer_size)
		*pause = 0;
	else if (most > capture->buffer_size / 8)
		*pause /= 4;
	else
		*pause = min_u64(*pause * 2 + NS_PER_MS, LONGEST_PAUSE);
	return 0;
}

static void name_task(struct capture *capture, int32_t pid, const char *name)
{
	struct captured_task *task = map_get(&capture->tasks, (uint32_t)pid, 0);

	if (!task || !strncmp(task->name, name, sizeof(task->name) - 1))
		return;
	snprintf(task->name, sizeof(task->name), "%s", name);
	for (size_t i = 0; i < capture->listeners.count; i++)
		if (capture->listeners.items[i]->task)
			capture->listeners.items[i]->task(capture->listeners.items[i], pid,
							  task->name);
}

/* The kernel remembers few names, so they are collected as we go. */
static void name_tasks(struct capture *capture)
{
	char *text = instance_read_shared(capture->instance, "saved_cmdlines"), *name;

	if (capture->tasks.count > MAX_TASKS)
		map_free(&capture->tasks, free);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		long pid = strtol(line, &name, 10);

		if (*name == ' ')
			name_task(capture, (int32_t)pid, name + 1);
	}
	free(text);
}

void capture_refresh(struct capture *capture)
{
	bool has_new_events = capture->events != capture->events_named;

	note_task(capture, getpid(), monotonic_now());
	name_task(capture, getpid(), "rdmatrace");
	/* It saves a name only when the task next leaves its CPU, so we look twice. */
	if (has_new_events || capture->awaits_names)
		name_tasks(capture);
	capture->awaits_names = has_new_events;
	capture->events_named = capture->events;
	symbols_resolve(&capture->symbols);
	owners_forget(&capture->owners);
}

void capture_count_refused(struct capture *capture)
{
	for (uint32_t cpu = 0; capture->instance && cpu < facts_cpu(capture); cpu++) {
		struct cpu_stats *stats = &capture->cpus.items[cpu].stats;
		struct cpu_stats now = read_counters(capture, cpu);

		capture->lost += elapsed(stats->dropped + stats->commit_overrun,
					 now.dropped + now.commit_overrun);
		stats->dropped = now.dropped;
		stats->commit_overrun = now.commit_overrun;
	}
}

uint64_t capture_complete_until(const struct capture *capture)
{
	uint64_t until = UINT64_MAX;

	for (size_t i = 0; i < capture->cpus.count; i++)
		until = min_u64(until, capture->cpus.items[i].complete_until);
	return until;
}

static void leave_kernel(struct capture *capture)
{
	for (size_t i = 0; capture->instance && i < capture->cpus.count; i++)
		if (capture->cpus.items[i].fd >= 0)
			close(capture->cpus.items[i].fd);
	instance_close(capture->instance);
	capture->instance = NULL;
}

int capture_stop(struct capture *capture, struct error *error)
{
	int status = instance_write(capture->instance, "0", "tracing_on")
			     ? error_errno(error, "cannot switch tracing off")
			     : 0;

	for (uint64_t events = UINT64_MAX, pause = 0; !status && events != capture->events;) {
		events = capture->events;
		status = capture_drain(capture, &pause, error);
	}
	capture_refresh(capture);
	capture_count_refused(capture);
	leave_kernel(capture);
	return status;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	leave_kernel(capture);
	catalogue_free(&capture->catalogue);
	switches_free(&capture->switches);
	for (size_t i = 0; i < capture->preamble.count; i++)
		buf_free(&capture->preamble.items[i].record);
	owners_free(&capture->owners);
	symbols_free(&capture->symbols);
	map_free(&capture->tasks, free);
	free(capture->preamble.items);
	free(capture->listeners.items);
	free(capture->cpus.items);
	buf_free(&capture->strings);
	free(capture->batch);
	free(capture);
}
