/* For outputs that need the job's clock from their first line on. */
#pragma once

#include "cli/inputs.h"

/* Sets each input's shift from the start of its file, where a recording names its host. */
int shifts_find(struct inputs *inputs, struct error *error);
