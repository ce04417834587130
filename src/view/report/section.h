/* The parts of the report that are labels and values, for the terminal and for the page alike. */
#pragma once

#include "job/job.h"

struct section_reader {
	void (*take)(void *context, const char *heading, const struct rows *rows);
	void *context;
};

/* Its ranks and hosts, who ended how, and the first fault. Nothing unless it has ranks. */
void job_section(struct section_reader reader, const struct job *job);

/* Traffic by peer, and registrations by call stack. */
void cost_sections(struct section_reader reader, const struct job *job, size_t most_rows);

/* What each model has to say. */
void model_sections(struct section_reader reader, const struct job *job, size_t most_rows);

/* Hands the rows over unless there are none, and frees them. */
void section_give(struct section_reader reader, const char *heading, struct rows *rows);
