/* The rules, for a person. */
#pragma once

#include "base/output.h"
#include "model/core/rules.h"

void rule_help_list(struct output *out);
void rule_help_show(struct output *out, enum rule rule);
