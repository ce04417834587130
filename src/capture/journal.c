#include "capture/journal.h"

#include <unistd.h>

#include "capture/capture.h"

enum { PAGE_BYTES = 4096 };

struct stack_cursor {
	struct journal *journal;
	uint64_t time, stack;
	int32_t depth;
};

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
	static const enum fact_kind facts[] = { FACT_HOST, FACT_UNAVAILABLE };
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

void journal_add_exit(struct journal *journal, uint64_t time, int32_t pid, enum exit_kind how)
{
	pack_exit(new_record(journal), pid, how);
	add_record(journal, LANE_EVENTS, time);
}

void journal_add_unavailable(struct journal *journal, const char *what, const char *why)
{
	fact_pack(FACT_UNAVAILABLE, (union fact_value[]){ { what }, { why } }, new_record(journal));
	add_record(journal, LANE_EVENTS, monotonic_now());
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

void journal_add_stack(struct journal *journal, uint64_t time, struct span item)
{
	/* Strictly before the event that names it, however coarse the clock. */
	struct waiting_frame frame = { .time = time - 1 };
	const char *at = item.text + sizeof(frame.stack), *end = item.text + item.length;

	if (item.length < sizeof(frame.stack))
		return;
	memcpy(&frame.stack, item.text, sizeof(frame.stack));
	if (map_put(&journal->stacks, frame.stack, 0, journal))
		return;
	while (end - at > (ptrdiff_t)sizeof(frame.offset)) {
		memcpy(&frame.offset, at, sizeof(frame.offset));
		at += sizeof(frame.offset);

		char *path = xstrndup(at, strnlen(at, (size_t)(end - at - 1)));

		frame.module = modules_find(&journal->modules, path);
		*vector_push(&journal->waiting) = frame;
		at += strlen(path) + 1;
		free(path);
	}
}

static void add_frame(void *context, const struct named_frame *frame)
{
	struct stack_cursor *cursor = context;

	pack_frame(new_record(cursor->journal), cursor->stack, cursor->depth++, frame);
	add_record(cursor->journal, LANE_FRAMES, cursor->time);
}

void journal_resolve_stacks(struct journal *journal)
{
	struct stack_cursor cursor = { 0 };

	for (size_t i = 0; i < journal->waiting.count; i++) {
		const struct waiting_frame *frame = &journal->waiting.items[i];

		if (!i || frame->stack != cursor.stack)
			cursor = (struct stack_cursor){ journal, frame->time, frame->stack, 0 };
		module_resolve(frame->module, frame->offset, add_frame, &cursor);
	}
	journal->waiting.count = 0;
}

int journal_flush(struct journal *journal, uint64_t complete_until, struct error *error)
{
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		page_builder_flush(&journal->lanes[lane]);
	return dat_writer_flush(journal->writer, complete_until, error);
}

int journal_finish(struct journal *journal, struct error *error)
{
	journal_resolve_stacks(journal);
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
	modules_free(&journal->modules);
	map_free(&journal->stacks, NULL);
	free(journal->waiting.items);
}
