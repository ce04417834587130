/* The rule connect-failed, with what the other side's recording adds. */
#pragma once

#include "job/job.h"

void connects_judge(const struct job *job);
