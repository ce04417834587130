/* Sources, drivers and the job, wired together for a command. */
#pragma once

#include "cli/inputs.h"
#include "cli/settings.h"
#include "drivers/dispatch.h"

struct pipeline {
	struct job *job;
	const struct inputs *inputs; /* NULL for a live source */
	struct inputs own_inputs;
	struct merge merge;		      /* the sources that are read side by side */
	VECTOR(struct dispatch *) dispatches; /* theirs */
	VECTOR(struct source *) done;	      /* findings quote their events */
	struct buf advice;
	bool needs_lives; /* so logs alone are refused */
};

void pipeline_init(struct pipeline *pipeline, const struct settings *settings,
		   struct observer observer);

/* Reads each input by itself, and finishes the job. They must outlive the pipeline. */
int pipeline_read(struct pipeline *pipeline, const struct inputs *inputs, struct error *error);

/* The same for the operands of a command, and tells of damage. */
int pipeline_read_files(struct pipeline *pipeline, struct operands files, struct error *error);

void pipeline_tell_damage(const struct pipeline *pipeline);

/* To follow events as they come: open each source with a new selector, and hand it over. */
struct selector pipeline_selector(struct pipeline *pipeline);
void pipeline_add(struct pipeline *pipeline, struct source *source);

/* The same for all the inputs. */
int pipeline_open_together(struct pipeline *pipeline, const struct inputs *inputs,
			   struct error *error);

/* Feeds the models until SOURCE_END, SOURCE_AGAIN or SOURCE_FAILED. */
enum source_status pipeline_pump(struct pipeline *pipeline, struct error *error);

/* Fails only if a file that a peer has asked about cannot be read again. */
int pipeline_finish(struct pipeline *pipeline, struct error *error);

void pipeline_free(struct pipeline *pipeline);
