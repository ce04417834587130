/* Files that must not outlive the process, whether it exits or a signal ends it. */
#pragma once

#include <signal.h>

/* Call the others between these two, together with the change to the file that they stand for. */
sigset_t leftovers_hold_signals(void);
void leftovers_release_signals(const sigset_t *before);

/* Only for the main thread. `path` is not copied. */
void leftovers_add(const char *path);
void leftovers_forget(const char *path);
