/* Sources, drivers and models, wired together for a command. */
#pragma once

#include "cli/inputs.h"
#include "drivers/dispatch.h"

struct pipeline {
	struct merge merge;
	struct dispatch dispatch;
	struct analysis *analysis;
};

void pipeline_init(struct pipeline *pipeline, const struct settings *settings,
		   struct observer observer);

/* For a source that the command opened itself, with dispatch_selector(). Takes it over. */
void pipeline_add(struct pipeline *pipeline, struct source *source);

/* Feeds the models until SOURCE_END, SOURCE_AGAIN or SOURCE_FAILED. */
enum source_status pipeline_pump(struct pipeline *pipeline, struct error *error);

/* Opens the files, reads them whole and finishes the analysis. */
int pipeline_read_files(struct pipeline *pipeline, struct operands files, struct error *error);

/* The same, but it may be done again, and tells of no damage. */
int pipeline_read_held(struct pipeline *pipeline, const struct held_inputs *held,
		       struct error *error);

void pipeline_free(struct pipeline *pipeline);

flag_reader read_ignored_rule; /* struct settings */
flag_reader read_page_size;    /* uint64_t */
flag_reader read_fail_level;   /* enum level; 0 for never */

/* EXIT_FINDINGS if any finding is at least that grave. */
int status_for_findings(const struct analysis *analysis, enum level fail_level);

/* clang-format off */
#define PAGE_SIZE_FLAG(settings) \
	{ 0, "page-size", "SIZE", "the traced kernel's, which text does not state", \
	  read_page_size, &(settings)->page_size }

/* The options of every command that runs the models. */
#define SETTINGS_FLAGS(settings) \
	{ 0, "ignore", "RULE", "leave out a rule's findings; may be repeated", \
	  read_ignored_rule, (settings) }, \
	{ 0, "long-exposure", "TIME", "when a region is open too long (5s)", \
	  read_duration, &(settings)->long_exposure }, \
	{ 0, "rnr-stall", "TIME", "how much one QP may lose in RNR waits (100ms)", \
	  read_duration, &(settings)->rnr_stall }, \
	{ 0, "timer-late", "TIME", "when an RNR timer is late (10ms)", \
	  read_duration, &(settings)->timer_late }, \
	{ 0, "timer-lost", "TIME", "when it is lost: the grace after its deadline (100ms)", \
	  read_duration, &(settings)->timer_lost }, \
	{ 0, "pin-leak", "TIME", "when an invalidated pin has leaked (10s)", \
	  read_duration, &(settings)->pin_leak }, \
	{ 0, "pin-thrash", "N", "how many evictions of one range are too many (8)", \
	  read_count, &(settings)->pin_thrash }, \
	{ 0, "clock-skew", "TIME", "how far two hosts' clocks may differ (500ms)", \
	  read_duration, &(settings)->clock_skew }, \
	PAGE_SIZE_FLAG(settings)

#define FAIL_ON_FLAG(level, help) \
	{ 0, "fail-on", "error|warning|never", (help), read_fail_level, (level) }
/* clang-format on */
