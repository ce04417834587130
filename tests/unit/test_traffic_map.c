#include "unit.h"
#include "view/html/traffic_map.h"

static const char *const hosts[] = { "a", "b", "c", "d", "e", "f", "g", "h" };

/* Each sends one byte to every other. The link from the third to the last is slow. */
static char *map_of_all_to_all(size_t count, size_t on_each_host)
{
	struct atlas atlas = { 0 };
	struct buf text = { 0 };

	for (size_t from = 0; from < count; from++) {
		*vector_push(&atlas.processes) = (struct atlas_process){
			.host = hosts[from / on_each_host % ARRAY_SIZE(hosts)]
		};
		for (size_t to = 0; to < count; to++) {
			bool is_slow = from == 2 && to == count - 1;

			if (to != from)
				*vector_push(&atlas.links) =
					(struct atlas_link){ from,   to, 1, 1, is_slow ? 9000 : 7,
							     is_slow };
		}
	}
	traffic_map_json(&(struct json){ .out = &text }, &atlas);
	atlas_free(&atlas);
	return buf_string(&text);
}

struct cell_sums {
	uint64_t cells, bytes, slowest;
};

static struct cell_sums add_up_cells(char *map)
{
	struct cell_sums sums = { 0 };
	char *at = strchr(strstr(map, "\"cells\""), '[');

	for (; *at != ']'; sums.cells++) {
		uint64_t numbers[5];

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			numbers[i] = strtoull(at + 1, &at, 10);
		sums.bytes += numbers[3];
		sums.slowest = max_u64(sums.slowest, numbers[4]);
	}
	return sums;
}

static void a_small_job_has_a_cell_for_each_pair(void **unused)
{
	char *map = map_of_all_to_all(6, 3);

	(void)unused;
	assert_non_null(strstr(map, "\"blocks\":[0,1,2,3,4,5]"));
	assert_int_equal(add_up_cells(map).cells, 30);
	free(map);
}

static void blocks_keep_to_hosts_and_lose_neither_bytes_nor_a_slow_pair(void **unused)
{
	char *map = map_of_all_to_all(600, 6);
	struct cell_sums sums = add_up_cells(map);

	(void)unused;
	assert_non_null(strstr(map, "\"blocks\":[0,4,6,10,12,"));
	assert_int_equal(sums.cells, 200 * 200);
	assert_int_equal(sums.bytes, 600 * 599);
	assert_int_equal(sums.slowest, 9000);
	assert_non_null(strstr(map, "\"slow\":[2,599,1,1,9000]"));
	free(map);
}

static void small_hosts_are_joined_whole(void **unused)
{
	char *map = map_of_all_to_all(600, 1);

	(void)unused;
	assert_non_null(strstr(map, "\"blocks\":[0,4,8,"));
	free(map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_small_job_has_a_cell_for_each_pair),
		cmocka_unit_test(blocks_keep_to_hosts_and_lose_neither_bytes_nor_a_slow_pair),
		cmocka_unit_test(small_hosts_are_joined_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
