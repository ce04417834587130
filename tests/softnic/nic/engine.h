/* The thread that stands for the hardware: it polls doorbell records and serves the fabric. */
#pragma once

#include <stdbool.h>

void engine_lock(void);
void engine_unlock(void);
/* Returns 0 or an errno. It does nothing if the engine runs. */
int engine_start(void);
/* It is false in a child of vfork, which shares its parent's objects. */
bool engine_is_ours(void);
