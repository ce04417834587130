/* Programs keep the runtime that they were linked with, and it has these offsets built in. */
#include "tracepoint/shared.h"
#include "unit.h"

#define AT(type, member, offset) assert_int_equal(offsetof(struct type, member), offset)

static void the_shared_memory_is_laid_out_as_in_release_1(void **unused)
{
	(void)unused;
	assert_int_equal(SHARED_VERSION, 1);
	AT(shared_session, wants_all, 8);
	AT(shared_session, ring_size, 24);
	AT(shared_session, coarse_time, 64);
	AT(shared_session, next_offset, 128);
	AT(shared_session, descriptions_used, 156);
	AT(shared_session, types, 160);
	AT(shared_session, blocks, 131232);
	AT(shared_session, descriptions, 2752672);
	AT(shared_block, member.pid, 32);
	AT(shared_block, member.last_word, 36);
	AT(shared_block, area.count, 36);
	AT(shared_ring, tail, 64);
	AT(shared_ring, data, 192);
	AT(shared_item, time, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_shared_memory_is_laid_out_as_in_release_1),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
