/* The NIC's own memory. It stays out of malloc, which UCX and tracers hook and watch. */
#pragma once

#include <stddef.h>

/* The block is zeroed. */
void *pool_get(size_t size);
void pool_put(void *memory);
