#include <stdbool.h>

#include "model/region/fastreg_table.h"
#include "unit.h"

static bool peer_may_have_access(enum mr_state state)
{
	return state == MR_MAPPED || state == MR_EXPOSED || state == MR_INVALIDATING;
}

/* A cell that was left out would be zeroed: a legal step to MR_UNKNOWN. */
static void no_cell_is_left_out(void **unused)
{
	(void)unused;
	for (enum mr_state state = 0; state < MR_STATE_COUNT; state++) {
		for (enum mr_step step = 0; step < MR_STEP_COUNT; step++) {
			struct mr_transition move = mr_transitions[state][step];

			if (move.verdict == MR_IGNORE)
				assert_int_equal(move.next, state);
			else
				assert_int_not_equal(move.next, MR_UNKNOWN);
		}
	}
}

static void maps_and_unmaps_are_judged_by_what_is_open(void **unused)
{
	(void)unused;
	for (enum mr_state state = 0; state < MR_STATE_COUNT; state++) {
		struct mr_transition map = mr_transitions[state][STEP_MAP];
		struct mr_transition unmap = mr_transitions[state][STEP_UNMAP];

		assert_int_equal(map.next, MR_MAPPED);
		assert_int_equal(unmap.next, MR_IDLE);
		assert_int_equal(map.verdict == MR_OVERRUN, peer_may_have_access(state));
		assert_int_equal(map.verdict == MR_REUSED,
				 state == MR_INVALID || state == MR_WITHDRAWN);
		assert_int_equal(unmap.verdict == MR_STILL_LIVE, peer_may_have_access(state));
	}
}

static void nothing_is_a_fault_in_an_unknown_or_broken_region(void **unused)
{
	(void)unused;
	for (enum mr_step step = 0; step < MR_STEP_COUNT; step++) {
		assert_true(mr_transitions[MR_UNKNOWN][step].verdict <= MR_JOIN);
		assert_true(mr_transitions[MR_BROKEN][step].verdict <= MR_IGNORE);
	}
}

static void a_key_dies_once(void **unused)
{
	(void)unused;
	for (enum mr_state state = 0; state < MR_STATE_COUNT; state++) {
		bool dead = state == MR_IDLE || state == MR_INVALID;

		assert_int_equal(mr_transitions[state][STEP_LOCAL_INVALIDATE].verdict == MR_GONE,
				 dead);
		assert_int_equal(mr_transitions[state][STEP_REMOTE_INVALIDATE].verdict == MR_GONE,
				 dead || state == MR_INVALIDATING);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_cell_is_left_out),
		cmocka_unit_test(maps_and_unmaps_are_judged_by_what_is_open),
		cmocka_unit_test(nothing_is_a_fault_in_an_unknown_or_broken_region),
		cmocka_unit_test(a_key_dies_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
