/* The readings of a job's inputs, each on as many cores as can be used. */
#pragma once

#include "cli/pipeline.h"

/* Gives the job an origin for each input, and the pipeline its source. */
int reading_of_all(struct pipeline *pipeline, struct error *error);

/* Once the job is joined: reads those that it has questions for. */
int reading_again(struct pipeline *pipeline, struct error *error);
