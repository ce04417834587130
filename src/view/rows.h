/* A model's labels and values, for a person at a terminal. */
#pragma once

#include "base/output.h"
#include "model/core/rows.h"

void text_rows(struct output *out, const struct rows *rows);
