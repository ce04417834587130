/* The comparisons. Each takes samples that are matched and sorted, and adds changes. */
#pragma once

#include "job/diff/diff.h"

/* Less than this is within what good runs vary by. docs/guides/diff.md lists the thresholds. */
enum { AMOUNT_FACTOR = 4 };

static inline bool is_far_more(double more, double less, double by_at_least)
{
	return more >= less * AMOUNT_FACTOR && more - less >= by_at_least;
}

/* Whether that run's recordings are of an earlier release than the other's. */
static inline bool diff_run_is_older(const struct diff *diff, enum diff_side side)
{
	return diff->runs[side].sorts == SORT_PROGRAM && !diff->runs[side].names_command &&
	       diff->runs[!side].names_command;
}

/* Whether both have recordings of programs, or both of the kernel. */
static inline bool diff_runs_are_alike(const struct diff *diff)
{
	unsigned good = diff->runs[GOOD].sorts & ~(unsigned)SORT_LOG;

	return good && good == (diff->runs[BAD].sorts & ~(unsigned)SORT_LOG);
}

/* Whether a run's set of ranks has that role. With no ranks as roles, any of them counts. */
static inline bool ranks_cover(const struct ranges *ranks, uint32_t role)
{
	return role == NO_RANK ? ranks->list.count : ranges_have(ranks, role);
}

/* Says once why something is left out. */
void diff_leave_out(struct diff *diff, const char *format, ...) PRINTF_LIKE(2, 3);

void compare_outcomes(struct diff *diff); /* the findings, the verdict and the job's size */
void compare_refusals(struct diff *diff);
void compare_setups(struct diff *diff);
void compare_amounts(struct diff *diff, enum topic topic);
void compare_flow_times(struct diff *diff);
void compare_timings(struct diff *diff);

static inline bool is_role_of_both(const struct diff *diff, uint32_t role)
{
	return role == NO_RANK || ranges_have(&diff->common_ranks, role);
}
