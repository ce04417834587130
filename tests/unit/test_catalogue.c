/* An event keeps its id in a recording, whichever the kernel gives it. The formats are built. */
#include <stdio.h>

#include "capture/kernel/catalogue.h"
#include "unit.h"

static void add(struct catalogue *catalogue, const char *name, unsigned id, const char *body)
{
	struct buf text = { 0 };

	buf_addf(&text, "name: %s\nID: %u\nformat:\n%s\n", name, id, body);
	catalogue_add(catalogue, "system", buf_string(&text));
	buf_free(&text);
}

static const char *format_of(const struct catalogue *catalogue, uint16_t kernels)
{
	uint8_t record[sizeof(kernels)];
	char line[32];

	memcpy(record, &kernels, sizeof(record));
	catalogue_renumber(catalogue, record);
	snprintf(line, sizeof(line), "\nID: %u\n", (unsigned)load_number(record, 2, false));
	for (size_t i = 0; i < catalogue->formats.count; i++)
		if (strstr(catalogue->formats.items[i].text, line))
			return catalogue->formats.items[i].text;
	return "";
}

static void test_an_id_passes_to_another_event(void **state)
{
	struct catalogue catalogue = { 0 };

	(void)state;
	add(&catalogue, "map", 100, "old");
	add(&catalogue, "pin", 100, "pins");
	add(&catalogue, "map", 101, "old");
	assert_int_equal(catalogue.formats.count, 2);
	assert_string_equal(format_of(&catalogue, 101), "name: map\nID: 100\nformat:\nold\n");
	assert_non_null(strstr(format_of(&catalogue, 100), "name: pin\n"));
	add(&catalogue, "map", 100, "new");
	assert_non_null(strstr(format_of(&catalogue, 100), "new"));
	catalogue_free(&catalogue);
}

static void test_reloads_add_nothing(void **state)
{
	struct catalogue catalogue = { 0 };

	(void)state;
	for (unsigned id = 100; id <= UINT16_MAX; id++)
		add(&catalogue, "map", id, "same");
	assert_int_equal(catalogue.formats.count, 1);
	assert_int_equal(catalogue.taken.count, 1);
	assert_non_null(strstr(format_of(&catalogue, UINT16_MAX), "ID: 100\n"));
	catalogue_free(&catalogue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_id_passes_to_another_event),
		cmocka_unit_test(test_reloads_add_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
