/* What the views rely on in every model's description of itself, and the table of a QP's life. */
#include "model/core/model.h"
#include "model/qp/table.h"
#include "unit.h"
#include "view/lives/columns.h"

static size_t count_columns(const struct column *columns)
{
	size_t count = 0;

	while (columns[count].name)
		count++;
	return count;
}

static void columns_fit_and_have_names_of_their_own(void **unused)
{
	enum { COMMON_COLUMNS = 10 };
	struct column_set set;

	(void)unused;
	for_each_model(id) {
		if (!models[id]->life)
			continue;
		assert_in_range(count_columns(models[id]->life->columns), 1,
				MAX_COLUMNS - COMMON_COLUMNS);
		column_set_init(&set, models[id]->life);
		for (size_t i = 0; i < set.count; i++) {
			const char *name = set.columns[i].name, *unit = strstr(name, "_us");

			assert_int_equal(unit && !unit[3], set.columns[i].type == CELL_DURATION);
			for (size_t k = 0; k < i; k++)
				assert_string_not_equal(name, set.columns[k].name);
		}
	}
}

static void figures_lie_in_their_totals_and_say_what_their_kind_needs(void **unused)
{
	(void)unused;
	for_each_model(id) {
		size_t thresholds = 0;

		for_each_figure(figure, id) {
			assert_true(figure->offset < models[id]->totals_size);
			assert_int_equal(figure->kind == FIGURE_SHARE, figure->share != NULL);
			assert_int_equal(figure->kind == FIGURE_RANKING, figure->ranking != NULL);
			assert_int_equal(figure->metric != NULL, figure->help != NULL);
			assert_true(!figure->metric || figure->kind <= FIGURE_DURATION ||
				    figure->kind == FIGURE_HISTOGRAM);
		}
		for_each_threshold(threshold, id)
			thresholds++;
		assert_in_range(thresholds, 0, MAX_THRESHOLDS);
		assert_int_equal(models[id]->heading != NULL, models[id]->summarise != NULL);
	}
}

static void only_a_reset_begins_a_life_in_plain_sight(void **unused)
{
	(void)unused;
	for (enum qp_state state = 0; state < QP_STATE_COUNT; state++) {
		for (enum qp_step step = 0; step < QP_STEP_COUNT; step++) {
			struct qp_transition move = qp_transitions[state][step];

			assert_int_equal(move.effect == QP_NEW_LIFE,
					 step == QP_TO_RESET && state != QP_RESET);
			/* A cell that was left out would lead to QP_UNKNOWN. */
			assert_int_equal(move.next == QP_UNKNOWN, step == QP_LEAVES_RESET);
		}
	}
}

static void a_qp_that_is_down_stays_down_for_the_rest_of_its_life(void **unused)
{
	(void)unused;
	for (enum qp_state state = QP_STOPPED; state <= QP_FAILED; state++)
		for (enum qp_step step = 0; step < QP_STEP_COUNT; step++)
			if (qp_transitions[state][step].effect == QP_SAME_LIFE)
				assert_int_equal(qp_transitions[state][step].next, state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_fit_and_have_names_of_their_own),
		cmocka_unit_test(figures_lie_in_their_totals_and_say_what_their_kind_needs),
		cmocka_unit_test(only_a_reset_begins_a_life_in_plain_sight),
		cmocka_unit_test(a_qp_that_is_down_stays_down_for_the_rest_of_its_life),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
