/* Has the loader put the verbs tracer into the programs that we start. */
#pragma once

#include <stdbool.h>

/* Changes our environment. Gives NULL, or why the tracer will not be in `command`. */
const char *preload_tracer(const char *command);

/* Whether the file at `path` is the one that `command` would run. */
bool is_the_program(const char *command, const char *path);
