/* The options of a trace.dat. Those that we have no use for are skipped. */
#include "trace/dat/index.h"
#include "trace/dat/limits.h"

enum { TIME_SHIFT_INTERPOLATES = 1, CHUNK_COUNT_SIZE = 4 };

/* Keeps only what is safe to show. */
static void copy_name(char *to, size_t room, struct span name)
{
	size_t length = 0;

	while (length < name.length && length + 1 < room && name.text[length] > ' ' &&
	       name.text[length] < 0x7f && name.text[length] != ']') {
		to[length] = name.text[length];
		length++;
	}
	to[length] = '\0';
}

void options_set_clock(struct dat_index *index, struct span text)
{
	const char *chosen = memchr(text.text, '[', text.length);

	if (chosen)
		text = (struct span){ chosen + 1, text.length - (size_t)(chosen + 1 - text.text) };
	if (text.length)
		copy_name(index->trace->clock, sizeof(index->trace->clock), text);
}

/* "Linux HOST RELEASE MACHINE" */
static void read_uname(struct dat_index *index, const char *text)
{
	const char *host = strchr(text, ' ');
	const char *release = host ? strchr(host + 1, ' ') : NULL;

	if (!release)
		return;
	copy_name(index->host, sizeof(index->host), span_of(host + 1));
	copy_name(index->trace->kernel, sizeof(index->trace->kernel), span_of(release + 1));
}

static uint64_t counter(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

struct cpu_stats cpu_stats_parse(const char *text)
{
	return (struct cpu_stats){
		.unread = counter(text, "\nentries:"),
		/* Old kernels do not count what was read. */
		.read = strstr(text, "\nread events:") ? counter(text, "\nread events:") : 1,
		.overrun = counter(text, "\noverrun:"),
		.commit_overrun = counter(text, "\ncommit overrun:"),
		.dropped = counter(text, "\ndropped events:"),
	};
}

/* Either one CPU's stats file, or a heading that names the buffer of those that follow. */
static void read_stats(struct dat_index *index, const char *text)
{
	static const char heading[] = "\nBuffer: ";

	if (!strncmp(text, heading, strlen(heading))) {
		text += strlen(heading);
		index->stats_buffer =
			index_buffer(index, (struct span){ text, strcspn(text, "\n") });
	}

	uint64_t cpu = counter(text, "CPU: ");
	struct cpu_stats stats = cpu_stats_parse(text);

	if (!strstr(text, "CPU: ") || cpu >= TRACE_MAX_CPUS)
		return;
	stats.buffer = index->stats_buffer;
	stats.cpu = (uint32_t)cpu;
	*vector_push(&index->stats) = stats;
}

static void read_text_option(struct dat_index *index, uint64_t id, struct span body)
{
	char *text = xstrndup(body.text, body.length);

	if (id == OPTION_DATE)
		index->clock.offset += (uint64_t)strtoll(text, NULL, 0) * NS_PER_US;
	else if (id == OPTION_OFFSET)
		index->clock.offset += (uint64_t)strtoll(text, NULL, 0);
	else if (id == OPTION_UNAME)
		read_uname(index, text);
	else
		read_stats(index, text);
	free(text);
}

static void read_buffer_cpus(struct dat_index *index, struct cursor *body, struct extent extent)
{
	for (uint64_t count = cursor_number(body, 4); count && !body->failed; count--) {
		extent.cpu = (uint32_t)cursor_number(body, 4);

		uint64_t start = cursor_number(body, 8);
		uint64_t size = cursor_number(body, 8);

		if (!size)
			continue;
		if (extent.cpu >= TRACE_MAX_CPUS || start > INT64_MAX || size > INT64_MAX / 2) {
			body->failed = true;
			return;
		}
		/* The size leaves out the count of chunks that comes first. */
		extent.start = start + (extent.is_compressed ? CHUNK_COUNT_SIZE : 0);
		extent.end = extent.start + size;
		index_add_extent(index, extent);
	}
}

static void read_buffer(struct dat_index *index, struct cursor *body)
{
	uint64_t offset = cursor_number(body, 8);
	struct extent extent = { .buffer = index_buffer(index, cursor_string(body)) };
	size_t extents_before = index->extents.count;
	struct section section;

	if (index->version == 7) {
		struct span clock = cursor_string(body);

		extent.page_size = (uint32_t)cursor_number(body, 4);
		extent.is_compressed = index->file.codec != CODEC_NONE;
		if (section_peek(&index->file, offset, &section) && section.id == SECTION_BUFFER)
			extent.is_compressed &= section.is_compressed;
		body->failed |= !is_buffer_page_size(extent.page_size);
		read_buffer_cpus(index, body, extent);
		if (!extents_before && !body->failed)
			options_set_clock(index, clock);
	}
	/* What a corrupt option describes is left to recovery. */
	if (body->failed)
		index->extents.count = extents_before;
	else
		index->buffers.items[extent.buffer].offset = offset;
}

static void read_samples(struct cursor *body, struct clock_samples *samples)
{
	uint64_t count = cursor_number(body, 4);

	if (count > cursor_left(body) / (3 * sizeof(uint64_t))) {
		body->failed = true;
		count = 0;
	}
	samples->count = (size_t)count;
	samples->items = xcalloc(samples->count + 1, sizeof(*samples->items));
	for (size_t i = 0; i < count; i++)
		samples->items[i].time = cursor_number(body, 8);
	for (size_t i = 0; i < count; i++)
		samples->items[i].offset = cursor_number(body, 8);
	for (size_t i = 0; i < count; i++)
		samples->items[i].scale = cursor_number(body, 8);
}

static void read_time_shift(struct clock *clock, struct cursor *body)
{
	clock_free_samples(clock);
	cursor_skip(body, 8); /* the host's trace id */
	clock->interpolates = cursor_number(body, 4) & TIME_SHIFT_INTERPOLATES;

	uint64_t cpus = cursor_number(body, 4);

	body->failed |= cpus > TRACE_MAX_CPUS;
	while (cpus-- && !body->failed)
		read_samples(body, vector_push(&clock->cpus));
	/* Later writers append the number of fraction bits in each scale. */
	for (size_t cpu = 0; cpu < clock->cpus.count && cursor_left(body); cpu++)
		for (size_t i = 0; i < clock->cpus.items[cpu].count; i++)
			clock->cpus.items[cpu].items[i].scale_shift = cursor_number(body, 8);
	if (body->failed)
		clock_free_samples(clock);
	clock_prepare(clock);
}

/* The option also holds an offset, which trace-cmd does not apply. */
static void read_tsc(struct clock *clock, struct cursor *body)
{
	uint64_t multiplier = cursor_number(body, 4);
	uint64_t shift = cursor_number(body, 4);

	body->failed |= shift > 32;
	if (body->failed)
		return;
	clock->tsc_multiplier = (uint32_t)multiplier;
	clock->tsc_shift = (uint32_t)shift;
}

static bool read_option(struct dat_index *index, uint64_t id, struct span bytes)
{
	struct cursor body = cursor_in_memory(&index->file, bytes);
	uint64_t cpus;

	switch (id) {
	case OPTION_DATE:
	case OPTION_OFFSET:
	case OPTION_UNAME:
	case OPTION_CPUSTAT:
		read_text_option(index, id, bytes);
		break;
	case OPTION_BUFFER:
		read_buffer(index, &body);
		break;
	case OPTION_TRACECLOCK:
		index->has_clock_option = true;
		if (!index->trace->clock[0])
			options_set_clock(index, bytes);
		break;
	case OPTION_CPUCOUNT:
		cpus = cursor_number(&body, 4);
		if (index->version == 7 && cpus <= TRACE_MAX_CPUS && cpus > index->trace->cpu_count)
			index->trace->cpu_count = (unsigned)cpus;
		break;
	case OPTION_TIME_SHIFT:
		read_time_shift(&index->clock, &body);
		break;
	case OPTION_TSC2NSEC:
		read_tsc(&index->clock, &body);
		break;
	default:
		if (index->version == 7 && id >= SECTION_HEADERS && id <= SECTION_LATENCY)
			index->sections[id] = cursor_number(&body, 8);
	}
	return !body.failed;
}

bool options_read(struct dat_index *index, struct cursor *cursor, uint64_t *next)
{
	bool is_intact = true;

	*next = 0;
	for (;;) {
		uint64_t id = cursor_number(cursor, 2);

		if (id == OPTION_DONE && index->version == 6)
			return is_intact && !cursor->failed;

		uint64_t size = cursor_number(cursor, 4);
		struct span bytes = cursor_bytes(cursor, size);

		if (cursor->failed)
			return false;
		index->options_size += 6 + size;
		if (index->options_size > DAT_MAX_OPTIONS_SIZE) {
			index->refusal = "options";
			return false;
		}
		if (id == OPTION_DONE) {
			*next = size == 8 ? load_number(bytes.text, 8, index->file.swapped) : 0;
			return is_intact && size == 8;
		}
		is_intact &= read_option(index, id, bytes);
	}
}
