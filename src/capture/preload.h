/* Has the loader put the verbs tracer into the programs that we start. */
#pragma once

/* Changes our environment. Gives NULL, or why the tracer will not be in `command`. */
const char *preload_tracer(const char *command);
