#pragma once

#include "base/util.h"

/* Writes one line to stderr. */
void tell(const char *format, ...) PRINTF_LIKE(1, 2);
