/* A function that can fail takes a struct error, and returns -1 or NULL once it has filled it. */
#pragma once

#include "base/util.h"

struct error {
	char text[1024]; /* one line: the file, the place and the cause */
};

/* Both return -1. The second appends the text for errno. */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
int error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
