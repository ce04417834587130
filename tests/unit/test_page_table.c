#include "model/region/geometry.h"
#include "unit.h"

enum { PAGE = 4096, GIB_PAGES = 262144 };

static const uint64_t BASE = UINT64_C(0xffff888000000000);

static void an_empty_table_has_no_pages(void **unused)
{
	struct page_table table = { 0 };
	uint64_t address;

	(void)unused;
	assert_false(page_table_find(&table, 0, PAGE, &address));
}

static void adjacent_pages_are_one_run(void **unused)
{
	struct page_table table = { 0 };
	uint64_t address;

	(void)unused;
	for (uint64_t i = 0; i < GIB_PAGES; i++)
		page_table_add(&table, i, BASE + i * PAGE, PAGE);
	assert_int_equal(table.runs, 1);
	assert_int_equal(table.packed.length, 0);
	assert_true(page_table_find(&table, GIB_PAGES - 1, PAGE, &address));
	assert_int_equal(address, BASE + (UINT64_C(1) << 30) - PAGE);
	assert_false(page_table_find(&table, GIB_PAGES, PAGE, &address));
	page_table_free(&table);
}

static void scattered_pages_take_less_than_their_addresses(void **unused)
{
	struct page_table table = { 0 };

	(void)unused;
	for (uint64_t i = 0; i < GIB_PAGES; i++)
		page_table_add(&table, i, BASE + i * 7919 % (1 << 24) * PAGE, PAGE);
	assert_int_equal(table.runs, GIB_PAGES);
	assert_true(table.packed.length < GIB_PAGES * sizeof(uint64_t));
	page_table_free(&table);
}

static void it_agrees_with_an_array(void **unused)
{
	enum { COUNT = 2000 };
	uint64_t expected[COUNT] = { 0 }, random = 1, address = BASE;
	struct page_table table = { 0 };

	(void)unused;
	for (uint64_t i = 3; i < COUNT; i++) {
		random = random * UINT64_C(6364136223846793005) + 1;
		/* Holes, repeats, unaligned jumps and runs. */
		if (random >> 61 == 0)
			continue;
		if (random >> 61 != 1)
			address = random >> 61 == 2 ? random : address + PAGE;
		expected[i] = address;
		page_table_add(&table, i, address, PAGE);
	}
	for (uint64_t i = 0; i < COUNT; i++) {
		bool found = page_table_find(&table, i, PAGE, &address);

		assert_int_equal(found ? address : 0, expected[i]);
	}
	page_table_free(&table);
}

static void spans_do_not_overflow(void **unused)
{
	(void)unused;
	assert_int_equal(pages_spanned(PAGE - 1, 0, PAGE), 0);
	assert_int_equal(pages_spanned(0, PAGE, PAGE), 1);
	assert_int_equal(pages_spanned(PAGE - 1, 2, PAGE), 2);
	assert_int_equal(pages_spanned(UINT64_MAX, UINT64_MAX, PAGE), (UINT64_C(1) << 52) + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_table_has_no_pages),
		cmocka_unit_test(adjacent_pages_are_one_run),
		cmocka_unit_test(scattered_pages_take_less_than_their_addresses),
		cmocka_unit_test(it_agrees_with_an_array),
		cmocka_unit_test(spans_do_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
