#include "capture/program/writer.h"

#include <unistd.h>

#include "capture/kernel/capture.h"

enum { PAGE_BYTES = 4096 };

static struct buf *new_record(struct journal *journal)
{
	journal->record.length = 0;
	return &journal->record;
}

static void add_record(struct journal *journal, enum lane lane, uint64_t time)
{
	page_builder_add(&journal->lanes[lane], time, journal->record.data, journal->record.length);
}

int journal_open(struct journal *journal, const char *path, struct error *error)
{
	static const enum fact_kind facts[] = { FACT_HOST,   FACT_UNAVAILABLE, FACT_COMMAND,
						FACT_ENDING, FACT_TALLY,       FACT_UNRECORDED,
						FACT_ADDRESS };
	struct page_layout layout = page_layout_native(PAGE_BYTES);

	*journal =
		(struct journal){ .writer = dat_writer_open(path, &layout, CAPTURE_CLOCK, error) };
	if (!journal->writer)
		return -1;
	for (uint32_t lane = 0; lane < LANE_COUNT; lane++)
		journal->lanes[lane] =
			page_builder_open(&layout, lane, dat_writer_pages(journal->writer));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		fact_format(facts[i], new_record(journal));
		dat_writer_add_format(journal->writer, FACT_SYSTEM, buf_string(&journal->record));
	}
	journal->namer = namer_new();
	run_facts_add_formats(journal->writer);
	journal_name_task(journal, getpid(), span_of("rdmatrace"));
	fact_pack_host(new_record(journal));
	add_record(journal, LANE_EVENTS, monotonic_now());
	return 0;
}

void journal_add_event(struct journal *journal, uint64_t time, const void *record, size_t size)
{
	page_builder_add(&journal->lanes[LANE_EVENTS], time, record, size);
	journal->events++;
}

void journal_add_fact(struct journal *journal, uint64_t time, enum fact_kind kind,
		      const union fact_value *values)
{
	fact_pack(kind, values, new_record(journal));
	add_record(journal, kind == FACT_ADDRESS ? LANE_ADDRESSES : LANE_EVENTS, time);
}

void journal_add_exit(struct journal *journal, uint64_t time, int32_t pid, enum exit_kind how)
{
	pack_exit(new_record(journal), pid, how);
	add_record(journal, LANE_EVENTS, time);
}

void journal_add_unavailable(struct journal *journal, const char *what, const char *why)
{
	journal_add_fact(journal, monotonic_now(), FACT_UNAVAILABLE,
			 (union fact_value[]){ { what }, { why } });
}

void journal_name_task(struct journal *journal, int32_t tid, struct span name)
{
	struct buf *line = new_record(journal);

	if (!name.length)
		return;
	buf_addf(line, "%d ", tid);
	for (size_t i = 0; i < name.length; i++)
		buf_addc(line, name.text[i] == '\n' ? ' ' : name.text[i]);
	buf_addc(line, '\n');
	dat_writer_add_lines(journal->writer, TABLE_TASKS, buf_span(line));
}

/* A gap lies between two events of one CPU. Other threads go on, so it has a CPU to itself. */
void journal_lose(struct journal *journal, uint64_t from, uint64_t to, uint64_t count)
{
	struct page_builder *lane = &journal->lanes[LANE_LOSS];

	if (lane->time < from) {
		pack_overflow(new_record(journal), journal->lost);
		add_record(journal, LANE_LOSS, from);
	}
	page_builder_lose(lane, count);
	journal->lost += count;
	pack_overflow(new_record(journal), journal->lost);
	add_record(journal, LANE_LOSS, to);
}

void journal_leave_unrecorded(struct journal *journal, uint64_t from, uint64_t to, uint64_t count)
{
	fact_pack(FACT_UNRECORDED,
		  (union fact_value[]){ { .number = (int64_t)from }, { .number = (int64_t)count } },
		  new_record(journal));
	add_record(journal, LANE_LOSS, to);
	journal->unrecorded += count;
}

void journal_add_stack(struct journal *journal, uint64_t time, struct span item)
{
	uint64_t id;

	if (item.length < sizeof(id))
		return;
	memcpy(&id, item.text, sizeof(id));
	if (map_put(&journal->stacks, id, 0, journal))
		return;

	/* Strictly before the event that names it, however coarse the clock. */
	struct raw_stack *stack = namer_add(journal->namer, time - 1, item);

	if (!journal->unnamed)
		journal->unnamed = stack;
}

static void add_addresses(struct journal *journal, const struct raw_stack *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		journal_add_fact(
			journal, stack->time - 1, FACT_ADDRESS,
			(union fact_value[]){ { .number = (int64_t)stack->id },
					      { .number = (int64_t)i },
					      { .number = (int64_t)stack->frames.items[i].offset },
					      { stack->frames.items[i].path } });
}

void journal_add_names(struct journal *journal, uint64_t overdue)
{
	struct raw_stack *stack = journal->unnamed;

	for (; stack && stack->is_named; stack = stack->next, journal->stacks_named++) {
		for (size_t i = 0; i < stack->records.count; i++)
			page_builder_add(&journal->lanes[LANE_FRAMES], stack->time,
					 stack->records.items[i].data,
					 stack->records.items[i].length);
		raw_stack_empty(stack);
	}
	for (journal->unnamed = stack; stack && stack->time < overdue; stack = stack->next) {
		if (!stack->has_addresses_saved)
			add_addresses(journal, stack);
		stack->has_addresses_saved = true;
	}
}

int journal_flush(struct journal *journal, uint64_t complete_until, struct error *error)
{
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		page_builder_flush(&journal->lanes[lane]);
	return dat_writer_flush(journal->writer, complete_until, error);
}

int journal_finish(struct journal *journal, struct error *error)
{
	journal_add_names(journal, UINT64_MAX);
	if (journal_flush(journal, monotonic_now(), error))
		return -1;
	return dat_writer_finish(journal->writer, error);
}

void journal_free(struct journal *journal)
{
	for (size_t lane = 0; journal->writer && lane < LANE_COUNT; lane++)
		page_builder_close(&journal->lanes[lane]);
	dat_writer_free(journal->writer);
	buf_free(&journal->record);
	namer_free(journal->namer);
	map_free(&journal->stacks, NULL);
}
