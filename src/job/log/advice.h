/* What to do about a finding from a log. It ends with the command that would prove the cause. */
#pragma once

#include "job/log/cases.h"

/* The caller frees each. */
char *log_advice(const struct log_case *own);
char *log_advice_to_record(const char *first, bool is_of_kernel);
