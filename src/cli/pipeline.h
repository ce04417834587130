/* Sources, drivers and models, wired together for a command. */
#pragma once

#include "cli/inputs.h"
#include "cli/settings.h"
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
