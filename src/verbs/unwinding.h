/* Call stacks for the hooks that a signal handler may call. */
#pragma once

#include <stdint.h>

/* Learns whether unwinding takes the loader's lock. Call it after a first rdmatrace_stack(). */
void unwinder_inspect(void);

/* As rdmatrace_stack(), but 0 where that could deadlock or overrun the stack. Keeps errno. */
uint64_t stack_in_any_context(void);
