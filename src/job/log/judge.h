/* The findings of a job's logs. */
#pragma once

#include "model/core/origin.h"

/* `findings` has those of the recordings, which may explain what a log only reports. */
void logs_add_findings(struct origin *const *origins, size_t count, struct findings *findings);
