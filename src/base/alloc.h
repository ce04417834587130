/*
 * Allocation that ends the program, with status 2, when memory runs out.
 * A size that comes from a file must be checked against a limit first.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);

/* A growing array. Zeroed is empty; free `items` when done. */
#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t item_size);

/* Adds an item, not initialised, and gives its address. */
#define vector_push(vector)                                                                    \
	((vector)->count == (vector)->capacity                                                 \
		 ? (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity,  \
							sizeof(__typeof__(*(vector)->items)))) \
		 : (void)0,                                                                    \
	 &(vector)->items[(vector)->count++])

#define vector_sort(vector, compare)                                            \
	((vector)->count ? qsort((vector)->items, (vector)->count,              \
				 sizeof(__typeof__(*(vector)->items)), compare) \
			 : (void)0)
