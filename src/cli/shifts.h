/* For outputs that need the job's clock from their first line on. */
#pragma once

#include "cli/inputs.h"

/* Reads the start of each of several files, where a recording names its host, and sets its shift.
 */
int shifts_find(struct inputs *inputs, struct error *error);
