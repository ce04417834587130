/* Call stacks for the hooks that a signal handler may call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Learns whether unwinding takes the loader's lock. Call it after a first rdmatrace_stack(). */
void unwinder_inspect(void);

/* False on an alternate signal stack that has less than this left. */
bool stack_has_room(size_t bytes);

/* As rdmatrace_stack(), but 0 where that could deadlock or overrun the stack. Keeps errno. */
uint64_t stack_in_any_context(void);
