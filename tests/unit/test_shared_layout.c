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

/* Release 1 left these places zero, and each of them does nothing while it is. */
static void the_bell_and_the_counter_keep_their_places(void **unused)
{
	(void)unused;
	AT(shared_session, takes_ticks, 12);
	AT(shared_session, tick_rings, 32);
	AT(shared_session, bell, 80);
	AT(shared_session, types_of_ringers, 84);
	AT(shared_ring, rings_bell, 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_shared_memory_is_laid_out_as_in_release_1),
		cmocka_unit_test(the_bell_and_the_counter_keep_their_places),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
