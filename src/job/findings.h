/* One list of findings for the whole job. */
#pragma once

#include "job/job.h"

/* Makes one finding of those that have one cause in several recordings. The earliest speaks. */
void findings_fold(struct job *job);

/* Sorts the list, drops the rules in the mask `ignored`, and counts the levels. */
void findings_arrange(struct findings *findings, uint64_t ignored);
