#include "capture/program/writer.h"

#include <unistd.h>

#include "capture/host/clock.h"

enum { PAGE_BYTES = 4096 };

static struct buf *new_record(struct run_writer *writer)
{
	writer->record.length = 0;
	return &writer->record;
}

static void add_record(struct run_writer *writer, enum lane lane, uint64_t time)
{
	page_builder_add(&writer->lanes[lane], time, writer->record.data, writer->record.length);
}

int run_writer_open(struct run_writer *writer, const char *path, struct error *error)
{
	static const enum fact_kind facts[] = { FACT_HOST,   FACT_UNAVAILABLE, FACT_COMMAND,
						FACT_ENDING, FACT_TALLY,       FACT_UNRECORDED,
						FACT_ADDRESS };
	struct page_layout layout = page_layout_native(PAGE_BYTES);

	*writer =
		(struct run_writer){ .dat = dat_writer_open(path, &layout, CAPTURE_CLOCK, error) };
	if (!writer->dat)
		return -1;
	for (uint32_t lane = 0; lane < LANE_COUNT; lane++)
		writer->lanes[lane] =
			page_builder_open(&layout, lane, dat_writer_pages(writer->dat));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		fact_format(facts[i], new_record(writer));
		dat_writer_add_format(writer->dat, FACT_SYSTEM, buf_string(&writer->record));
	}
	writer->namer = namer_new();
	run_facts_add_formats(writer->dat);
	run_writer_name_task(writer, getpid(), span_of("rdmatrace"));
	fact_pack_host(new_record(writer));
	add_record(writer, LANE_EVENTS, monotonic_now());
	return 0;
}

void run_writer_add_event(struct run_writer *writer, uint64_t time, const void *record, size_t size)
{
	page_builder_add(&writer->lanes[LANE_EVENTS], time, record, size);
	writer->events++;
}

void run_writer_add_fact(struct run_writer *writer, uint64_t time, enum fact_kind kind,
			 const union fact_value *values)
{
	fact_pack(kind, values, new_record(writer));
	add_record(writer, kind == FACT_ADDRESS ? LANE_ADDRESSES : LANE_EVENTS, time);
}

void run_writer_add_exit(struct run_writer *writer, uint64_t time, int32_t pid,
			 enum process_end how)
{
	pack_exit(new_record(writer), pid, how);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_traffic(struct run_writer *writer, const struct shared_traffic *qp, int32_t pid,
			    uint64_t time)
{
	struct traffic_summary counts = traffic_summarise(qp, pid);
	struct latency_summary latencies = latency_summarise(qp, pid);
	char device[sizeof(qp->dev) + 1] = "";

	counts.dev = latencies.dev = memcpy(device, qp->dev, sizeof(qp->dev));
	/* The record may have passed to another life meanwhile. */
	if (!counts.since || counts.since != shared_get(&qp->since))
		return;
	pack_traffic(new_record(writer), &counts);
	add_record(writer, LANE_EVENTS, time);
	if (!latencies.longest)
		return;
	pack_latency(new_record(writer), &latencies);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_ring(struct run_writer *writer, uint64_t time, const struct ring_summary *ring)
{
	pack_ring(new_record(writer), ring);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_pulse(struct run_writer *writer, uint64_t time,
			  const struct pulse_summary *pulse)
{
	pack_pulse(new_record(writer), pulse);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_rank(struct run_writer *writer, uint64_t time, int32_t pid,
			 const struct placement *place)
{
	pack_rank(new_record(writer), pid, place);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_signal(struct run_writer *writer, uint64_t time, int32_t pid, int signal)
{
	pack_signal(new_record(writer), pid, signal, time);
	add_record(writer, LANE_EVENTS, time);
}

void run_writer_add_unavailable(struct run_writer *writer, const char *what, const char *why)
{
	run_writer_add_fact(writer, monotonic_now(), FACT_UNAVAILABLE,
			    (union fact_value[]){ { what }, { why } });
}

void run_writer_name_task(struct run_writer *writer, int32_t tid, struct span name)
{
	struct buf *line = new_record(writer);

	if (!name.length)
		return;
	buf_addf(line, "%d ", tid);
	for (size_t i = 0; i < name.length; i++)
		buf_addc(line, name.text[i] == '\n' ? ' ' : name.text[i]);
	buf_addc(line, '\n');
	dat_writer_add_lines(writer->dat, TABLE_TASKS, buf_span(line));
}

/* A gap lies between two events of one CPU. Other threads go on, so it has a CPU to itself. */
void run_writer_lose(struct run_writer *writer, uint64_t from, uint64_t to, uint64_t count)
{
	struct page_builder *lane = &writer->lanes[LANE_LOSS];

	if (lane->time < from) {
		pack_overflow(new_record(writer), writer->lost);
		add_record(writer, LANE_LOSS, from);
	}
	page_builder_lose(lane, count);
	writer->lost += count;
	pack_overflow(new_record(writer), writer->lost);
	add_record(writer, LANE_LOSS, to);
}

void run_writer_leave_unrecorded(struct run_writer *writer, uint64_t from, uint64_t to,
				 uint64_t count)
{
	fact_pack(FACT_UNRECORDED,
		  (union fact_value[]){ { .number = (int64_t)from }, { .number = (int64_t)count } },
		  new_record(writer));
	add_record(writer, LANE_LOSS, to);
	writer->unrecorded += count;
}

void run_writer_add_stack(struct run_writer *writer, uint64_t time, struct span item)
{
	uint64_t id;

	if (item.length < sizeof(id))
		return;
	memcpy(&id, item.text, sizeof(id));
	if (map_put(&writer->stacks, id, 0, writer))
		return;

	/* Strictly before the event that names it, however coarse the clock. */
	struct raw_stack *stack = namer_add(writer->namer, time - 1, item);

	if (!writer->unnamed)
		writer->unnamed = stack;
}

static void add_addresses(struct run_writer *writer, const struct raw_stack *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		run_writer_add_fact(
			writer, stack->time - 1, FACT_ADDRESS,
			(union fact_value[]){ { .number = (int64_t)stack->id },
					      { .number = (int64_t)i },
					      { .number = (int64_t)stack->frames.items[i].offset },
					      { stack->frames.items[i].path } });
}

void run_writer_add_names(struct run_writer *writer, uint64_t overdue)
{
	struct raw_stack *stack = writer->unnamed;

	for (; stack && stack->is_named; stack = stack->next, writer->stacks_named++) {
		for (size_t i = 0; i < stack->records.count; i++)
			page_builder_add(&writer->lanes[LANE_FRAMES], stack->time,
					 stack->records.items[i].data,
					 stack->records.items[i].length);
		raw_stack_empty(stack);
	}
	for (writer->unnamed = stack; stack && stack->time < overdue; stack = stack->next) {
		if (!stack->has_addresses_saved)
			add_addresses(writer, stack);
		stack->has_addresses_saved = true;
	}
}

int run_writer_flush(struct run_writer *writer, uint64_t complete_until, struct error *error)
{
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		page_builder_flush(&writer->lanes[lane]);
	return dat_writer_flush(writer->dat, complete_until, error);
}

int run_writer_finish(struct run_writer *writer, struct error *error)
{
	run_writer_add_names(writer, UINT64_MAX);
	if (run_writer_flush(writer, monotonic_now(), error))
		return -1;
	return dat_writer_finish(writer->dat, error);
}

void run_writer_free(struct run_writer *writer)
{
	for (size_t lane = 0; writer->dat && lane < LANE_COUNT; lane++)
		page_builder_close(&writer->lanes[lane]);
	dat_writer_free(writer->dat);
	buf_free(&writer->record);
	namer_free(writer->namer);
	map_free(&writer->stacks, NULL);
}
