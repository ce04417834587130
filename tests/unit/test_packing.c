/* The two parts that many regions are packed with. */
#include "base/delta.h"
#include "base/hash_index.h"
#include "unit.h"

enum { BLOCKS = 3, WORDS = BLOCKS * DELTA_BLOCK_WORDS };

static size_t round_trip(const uint64_t *record, const uint64_t *base)
{
	uint8_t *delta = test_malloc(delta_bound(BLOCKS));
	size_t size = delta_encode(delta, record, base, BLOCKS);
	uint64_t decoded[WORDS];

	delta_decode(decoded, delta, base, BLOCKS);
	test_free(delta);
	assert_memory_equal(decoded, record, sizeof(decoded));
	return size;
}

static void a_delta_takes_only_the_bytes_that_differ(void **unused)
{
	const uint64_t base[WORDS] = { 1, 2, [WORDS - 1] = UINT64_MAX };
	uint64_t record[WORDS];

	(void)unused;
	assert_int_equal(round_trip(base, base), BLOCKS);
	for (size_t byte = 0; byte < sizeof(record); byte++) {
		memcpy(record, base, sizeof(record));
		((uint8_t *)record)[byte] ^= 0x81;
		assert_int_equal(round_trip(record, base), BLOCKS + 2);
	}
	for (size_t word = 0; word < WORDS; word++)
		record[word] = ~base[word];
	assert_true(round_trip(record, base) <= delta_bound(BLOCKS));
}

/* They all start in the last slots, so that their run wraps around. */
static uint32_t crowded_hash(size_t number)
{
	return (uint32_t)(number / 2 << 16 | (0xffff - number / 2 % 5));
}

static void an_index_finds_what_is_left_after_each_removal(void **unused)
{
	enum { COUNT = 200 };
	struct hash_index index = { 0 };
	char values[COUNT];

	(void)unused;
	assert_null(hash_index_find(&index, 1));
	for (size_t i = 0; i < COUNT; i++)
		hash_index_add(&index, crowded_hash(i), &values[i]);
	for (size_t i = 0; i < COUNT; i += 2)
		hash_index_remove(&index, crowded_hash(i), &values[i]);
	for (size_t i = 1; i < COUNT; i += 2) {
		assert_ptr_equal(hash_index_find(&index, crowded_hash(i)), &values[i]);
		hash_index_remove(&index, crowded_hash(i), &values[i]);
		assert_null(hash_index_find(&index, crowded_hash(i)));
	}
	assert_int_equal(index.count, 0);
	hash_index_free(&index);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_delta_takes_only_the_bytes_that_differ),
		cmocka_unit_test(an_index_finds_what_is_left_after_each_removal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
