/* A program with a stray pointer may have damaged what `run` expands. */
#include "capture/program/parked.h"
#include "tracepoint/compact.h"
#include "unit.h"

enum { ITEMS = 4, RECORD_SIZE = 16, LIVE_AT = 63 };

/* Two live items that hold 'b' and 'd', of which a record has one byte. */
static size_t expanded(void (*damage)(struct compact_pattern *), struct buf *out)
{
	struct shared_file file;
	struct error error;

	assert_int_equal(shared_file_open(&file, &error), 0);

	struct shared_area area = { file.session->next_offset,
				    PARKED_OFFSET + (PATTERN_ITEMS + ITEMS) * COMPACT_ITEM_SIZE,
				    .id = PARKED_COMPACT, COMPACT_ITEM_SIZE,
				    PATTERN_ITEMS + ITEMS };
	struct parked parked = parked_map(&file, &area, COMPACT_ITEM_SIZE);
	struct compact_pattern *pattern = parked.records;
	char(*items)[COMPACT_ITEM_SIZE] = (void *)(pattern + 1);

	*pattern = (struct compact_pattern){ RECORD_SIZE, LIVE_AT, { { 5, 9, 1 } }, { [8] = '>' } };
	((uint64_t *)parked.records)[-1] = ITEMS;
	for (int i = 0; i < ITEMS; i++) {
		items[i][5] = (char)('a' + i);
		items[i][LIVE_AT] = (char)(i % 2);
	}
	if (damage)
		damage(pattern);

	size_t size = parked_copy_live(&file, &area, 7, out);

	parked_unmap(&parked);
	shared_file_close(&file);
	return size;
}

static void each_live_item_becomes_a_record(void **unused)
{
	struct buf out = { 0 };

	(void)unused;
	assert_int_equal(expanded(NULL, &out), RECORD_SIZE);
	assert_int_equal(out.length, 2 * RECORD_SIZE);
	assert_string_equal(out.data + 8, ">b");
	assert_string_equal(out.data + RECORD_SIZE + 8, ">d");
	buf_free(&out);
}

static void move_past_the_record(struct compact_pattern *pattern)
{
	pattern->moves[1] = (struct compact_move){ 0, RECORD_SIZE - 1, 2 };
}

static void move_from_past_the_item(struct compact_pattern *pattern)
{
	pattern->moves[1] = (struct compact_move){ COMPACT_ITEM_SIZE - 1, 8, 2 };
}

static void overwrite(struct compact_pattern *pattern)
{
	memset(pattern, 0xee, sizeof(*pattern));
}

static void a_damaged_pattern_gives_no_record(void **unused)
{
	void (*const damages[])(struct compact_pattern *) = { move_past_the_record,
							      move_from_past_the_item, overwrite };
	struct buf out = { 0 };

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
		expanded(damages[i], &out);
		assert_int_equal(out.length, 0);
	}
	buf_free(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_live_item_becomes_a_record),
		cmocka_unit_test(a_damaged_pattern_gives_no_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
