/* Peaks over recordings that were read one after another, but ran side by side. */
#pragma once

#include "job/job.h"

/* Works each gauge out anew, on the job's clock. Long recordings make it an upper bound. */
void gauges_add_up(struct job *job);
