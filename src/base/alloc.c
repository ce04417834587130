#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *memory)
{
	if (!memory) {
		fputs("rdmatrace: out of memory\n", stderr);
		_exit(2);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
	return or_exit(reallocarray(memory, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return or_exit(strndup(text, length));
}

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
	*capacity = *capacity ? *capacity * 2 : 4;
	return xrealloc(items, *capacity, item_size);
}
