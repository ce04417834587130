/* The options that set how recordings are judged. */
#pragma once

#include "cli/command.h"
#include "job/job.h"

flag_reader read_ignored_rule; /* struct settings */
flag_reader read_page_size;    /* uint64_t */
flag_reader read_fail_level;   /* enum level; 0 for never */

/* EXIT_FINDINGS if any finding is at least that grave. */
int status_for_findings(const struct job *job, enum level fail_level);

/* Room for the options that the models' thresholds become. */
struct threshold_flags {
	struct flag flags[MODEL_COUNT * MAX_THRESHOLDS + 1];
	char help[MODEL_COUNT * MAX_THRESHOLDS][80];
};

struct flag *threshold_flags(struct threshold_flags *room, struct settings *settings);

/* clang-format off */
#define PAGE_SIZE_FLAG(settings) \
	{ 0, "page-size", "SIZE", "the traced kernel's, which text does not state", \
	  read_page_size, &(settings)->page_size }

/* The options of every command that runs the models. */
#define SETTINGS_FLAGS(settings) \
	{ 0, "ignore", "RULE", "leave out a rule's findings; may be repeated", \
	  read_ignored_rule, (settings) }, \
	MORE_FLAGS(threshold_flags(&(struct threshold_flags){ .flags = { { 0 } } }, (settings))), \
	{ 0, "clock-skew", "TIME", "how far two hosts' clocks may differ (500ms)", \
	  read_duration, &(settings)->clock_skew }, \
	PAGE_SIZE_FLAG(settings)

#define FAIL_ON_FLAG(level, help) \
	{ 0, "fail-on", "error|warning|never", (help), read_fail_level, (level) }
/* clang-format on */
