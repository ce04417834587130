/*
 * The loader's list of libraries, read by hand. Allocators and sanitizers call dlsym before they
 * work, so nothing here calls a function that they could have replaced, not even strcmp.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

typedef void *dlsym_function(void *, const char *);
typedef void *dlvsym_function(void *, const char *, const char *);

static inline bool same_text(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

const struct link_map *own_module(void);
/* NULL unless the library itself exports it. */
void *defined_in(const struct link_map *library, const char *name);
/* Whether the library needs or exports a symbol of that name. */
bool module_mentions(const struct link_map *library, const char *name);

/* These two are about the program, and any library that is preloaded ahead of the tracer. */
bool is_defined_before_us(const char *name);
bool is_code_before_us(const void *address);

dlsym_function *next_dlsym(void);
dlvsym_function *next_dlvsym(void);
/* The loader's own dlsym if version is NULL, or else its dlvsym, with the tracer as the caller. */
void *loader_lookup(void *handle, const char *name, const char *version);
