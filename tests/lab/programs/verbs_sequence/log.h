/* Each call prints "NAME ok|refused RESULT errno=N", and any details on indented lines below. */
#pragma once

#include <errno.h>

/* No call sets this, so one that changes errno while it succeeds shows. */
enum { UNTOUCHED = 7777 };

/* For functions that return 0, a pointer, or nothing. The first two pass the result on. */
#define CALL(function, ...) (errno = UNTOUCHED, log_status(#function, function(__VA_ARGS__)))
#define MAKE(function, ...) (errno = UNTOUCHED, log_pointer(#function, function(__VA_ARGS__)))
#define DO(function, ...) (errno = UNTOUCHED, function(__VA_ARGS__), log_status(#function, 0))
/* For those that fail with a pointer of -1. */
#define MAP(function, ...) (errno = UNTOUCHED, log_mapping(#function, function(__VA_ARGS__)))

int log_status(const char *function, int result);
int log_count(const char *function, int count);
void *log_pointer(const char *function, void *result);
void *log_mapping(const char *function, void *result);
__attribute__((format(printf, 1, 2))) void detail(const char *format, ...);
