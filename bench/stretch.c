/*
 * Usage: stretch IN.dat OUT.dat COPIES LANES
 * Makes a long trace for benchmarks: IN again and again, on LANES sets of CPUs at once. It is an
 * edited trace. Keys go on counting from copy to copy, and each lane has regions of its own.
 */
#include <stdio.h>

#include "base/map.h"
#include "trace/dat/writer.h"
#include "trace/source.h"

enum { IDS_A_LANE = 4096, KEY_BITS = 8 };

struct recording {
	VECTOR(struct event) events;
	struct map maps_by_region; /* how often each key's upper bits were mapped */
};

/* What differs between copies. Any field may be NULL. */
struct renumbered {
	const struct field *handle, *ids[3];
	bool once; /* `record` writes it at the start, however long it then runs */
};

static void must(int failed, const struct error *error)
{
	if (failed) {
		fprintf(stderr, "stretch: %s\n", error->text);
		exit(2);
	}
}

static bool select_all(void *context, struct event_type *type)
{
	struct renumbered *fields = type->binding = xmalloc(sizeof(*fields));

	(void)context;
	*fields = (struct renumbered){
		event_type_field(type, "handle"),
		{ event_type_field(type, "mr_id"), event_type_field(type, "completion_id"),
		  event_type_field(type, "client_id") },
		!strcmp(type->name, "rdmatrace_enabled") || !strcmp(type->name, "rdmatrace_host")
	};
	return true;
}

static void copy_formats(struct dat_writer *writer, const char *path)
{
	struct trace trace = { .name = path };
	struct type_table types;
	struct input input;
	struct error error;

	must(input_open(&input, path, &error), &error);
	types_init(&types, &trace, (struct selector){ 0 });

	struct dat_index index = { .trace = &trace,
				   .types = &types,
				   .file = { .fd = input.fd, .size = input.size } };

	must(index_read(&index, &error), &error);
	for (size_t i = 0; i < types.ids.count; i++) {
		const struct type_slot *slot = types_slot(&types, types.ids.items[i]);
		const char *text = types.texts.data + slot->text_at;
		char *system = xstrndup(text, slot->system_length);
		char *format = xstrndup(text + slot->system_length, slot->format_length);

		dat_writer_add_format(writer, system, format);
		free(system);
		free(format);
	}
}

static void load(struct recording *recording, struct source *source)
{
	struct error error;

	for (enum source_status status; (status = source->next(source, &error)) != SOURCE_END;) {
		must(status == SOURCE_FAILED, &error);
		if (status != SOURCE_EVENT)
			continue;

		struct event *event = vector_push(&recording->events);
		const struct renumbered *fields = source->event.type->binding;

		*event = source->event;
		event->data = memcpy(xmalloc(event->size), event->data, event->size);
		if (fields->handle && !strcmp(event->type->name, "xprtrdma_mr_map")) {
			uint64_t region = field_number(fields->handle, event) >> KEY_BITS;
			uintptr_t maps = (uintptr_t)map_get(&recording->maps_by_region, region, 0);

			map_put(&recording->maps_by_region, region, 0, (void *)(maps + 1));
		}
	}
}

static void store(uint8_t *record, const struct field *field, uint64_t value)
{
	memcpy(record + field->offset, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static void add_event(struct page_builder *pages, const struct recording *recording,
		      const struct event *event, uint64_t time, uint64_t copy, uint64_t lane)
{
	const struct renumbered *fields = event->type->binding;
	static uint8_t record[1 << 16];

	if (fields->once && (copy || lane))
		return;
	memcpy(record, event->data, min_u64(event->size, sizeof(record)));
	for (size_t i = 0; i < ARRAY_SIZE(fields->ids); i++)
		if (fields->ids[i] && (int32_t)field_number(fields->ids[i], event) >= 0)
			store(record, fields->ids[i],
			      field_number(fields->ids[i], event) + lane * IDS_A_LANE);
	if (fields->handle) {
		uint64_t key = field_number(fields->handle, event), region = key >> KEY_BITS;
		uintptr_t maps = (uintptr_t)map_get(&recording->maps_by_region, region, 0);

		store(record, fields->handle,
		      (region + lane * IDS_A_LANE) << KEY_BITS | (uint8_t)(key + copy * maps));
	}
	page_builder_add(pages, time, record, event->size);
}

int main(int argc, char **argv)
{
	if (argc != 5) {
		fputs("Usage: stretch IN.dat OUT.dat COPIES LANES\n", stderr);
		return 2;
	}

	uint64_t copies = strtoull(argv[3], NULL, 10), lanes = strtoull(argv[4], NULL, 10);
	struct page_layout layout = page_layout_native(4096);
	static struct recording recording;
	struct buf tasks = { 0 };
	struct error error;
	struct source *source = source_open(argv[1], (struct selector){ select_all, NULL }, &error);

	must(!source, &error);

	struct trace *trace = &source->trace;
	struct dat_writer *writer = dat_writer_open(argv[2], &layout, "mono", &error);

	must(!writer, &error);
	copy_formats(writer, argv[1]);
	if (trace->load_table(trace, TABLE_TASKS, &tasks))
		dat_writer_add_lines(writer, TABLE_TASKS, buf_span(&tasks));
	load(&recording, source);

	uint64_t period = trace->last_time - trace->first_time + NS_PER_US;

	for (uint32_t cpu = 0; cpu < lanes * trace->cpu_count; cpu++) {
		struct page_builder pages =
			page_builder_open(&layout, cpu, dat_writer_pages(writer));
		uint64_t lane = cpu / trace->cpu_count;

		for (uint64_t copy = 0; copy < copies; copy++)
			for (size_t i = 0; i < recording.events.count; i++) {
				const struct event *event = &recording.events.items[i];

				if ((uint32_t)event->cpu == cpu % trace->cpu_count)
					add_event(&pages, &recording, event,
						  event->time + copy * period + lane * 7919, copy,
						  lane);
			}
		page_builder_close(&pages);
	}
	must(dat_writer_finish(writer, &error), &error);
	return 0;
}
