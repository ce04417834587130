/* The differences between two runs, for people and for programs. */
#pragma once

#include "base/output.h"
#include "job/diff/diff.h"

/* Unless `in_full`, it shows only the first few of each kind. */
void diff_write_text(struct output *out, const struct diff *diff, bool in_full);
void diff_write_json(struct output *out, const struct diff *diff);
