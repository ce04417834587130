/* The shortcuts for padded text must read what the plain matcher reads. */
#include "drivers/driver.h"
#include "unit.h"

enum { TRIES = 400 };

static const char *const spellings[] = {
	"0",
	"7",
	"-3",
	"00000012",
	"0000001f",
	"123456789",
	"0x1F",
	"0x0x1f",
	"0x",
	"0x00000bfb",
	"0xbfb",
	"ff2685855e126418",
	"0xff2685855e126418",
	"0xff2685855e1264180",
	"12g",
	"yes",
	"18446744073709551615",
	"18446744073709551616",
	"00000000000000000000001",
	"(____ptrval____)",
	"",
	" ",
	"a\tb",
	"status=SUCCESS ",
	"sixteen_letters_",
	"more than sixteen letters",
	"(x) ",
	"\xb1",
	"@",
	"`",
	"/",
	":",
	"G",
};

static size_t choose(size_t count)
{
	static uint64_t state = 1;

	state = state * UINT64_C(6364136223846793005) + 1442695040888963407;
	return (size_t)(state >> 33) % count;
}

/* Mostly what the layout wants, so that its later steps are reached too. */
static void make_line(struct buf *line, const struct layout *layout)
{
	line->length = 0;
	for (const struct layout_step *step = layout->steps.items;; step++) {
		buf_add(line, step->literal.text, step->literal.length);
		if (!choose(24))
			buf_addc(line, choose(2) ? ' ' : '\t');
		if (!step->conversion)
			break;
		buf_adds(line, choose(4) ? "00000012" : spellings[choose(ARRAY_SIZE(spellings))]);
	}
	if (!choose(4))
		line->length = choose(line->length + 1);
	/* Digits after the NUL would show if they were read. */
	memset(buf_reserve(line, LAYOUT_PADDING), '1', LAYOUT_PADDING);
	buf_string(line);
}

static size_t count_alike_matches(const char *pattern)
{
	char *names[LAYOUT_MAX_FIELDS + 1];
	struct buf line = { 0 };
	struct layout layout;
	size_t matches = 0;

	layout_list_names(pattern, names);
	layout_compile(&layout, pattern, layout_count_tails(pattern), (const char *const *)names);
	for (unsigned i = 0; i < TRIES; i++) {
		uint64_t plain[LAYOUT_MAX_FIELDS] = { 0 }, padded[LAYOUT_MAX_FIELDS] = { 0 };

		make_line(&line, &layout);

		bool fits = layout_match(&layout, buf_span(&line), i % 2, plain);

		if (fits != layout_match_padded(&layout, buf_span(&line), i % 2, padded) ||
		    memcmp(plain, padded, sizeof(plain)) != 0)
			fail_msg("'%s' is read in two ways by '%s'", line.data, pattern);
		matches += fits;
	}
	layout_free(&layout);
	buf_free(&line);
	for (char **name = names; *name; name++)
		free(*name);
	return matches;
}

static void each_layout_reads_padded_text_alike(void **unused)
{
	size_t matches = 0, tries = 0;

	(void)unused;
	for (size_t i = 0; i < driver_count; i++)
		for (const struct driver_event *event = drivers[i]->events; event->name; event++)
			for (const char *const *it = event->layouts; *it; it++, tries += TRIES)
				matches += count_alike_matches(*it);
	assert_in_range(matches, tries / 4, tries * 9 / 10);
}

static void every_byte_is_told_from_a_digit(void **unused)
{
	(void)unused;
	for (unsigned byte = 0; byte < 256; byte++) {
		for (unsigned at = 0; at < 8; at++) {
			char text[BYTES_AT_ONCE] = "12345678";
			uint64_t value;

			text[at] = (char)byte;
			assert_int_equal(bytes_decimal(bytes_word(text), &value),
					 is_digit(text[at]));
			if (is_digit(text[at]))
				assert_int_equal(value, strtoull(text, NULL, 10));
			assert_int_equal(bytes_hex(text, &value), hex_digit(text[at]) < 0 ? at : 8);
			if (hex_digit(text[at]) >= 0)
				assert_int_equal(value, strtoull(text, NULL, 16));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_reads_padded_text_alike),
		cmocka_unit_test(every_byte_is_told_from_a_digit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
