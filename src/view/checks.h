/* A checklist, for a person or a program. */
#pragma once

#include "base/checklist.h"
#include "base/output.h"

void checks_text(struct output *out, const struct checklist *list);
void checks_json(struct output *out, const struct checklist *list);
