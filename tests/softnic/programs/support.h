/* What all the programs share. */
#pragma once

#include <stddef.h>

/* The status for bad usage, for a failed set-up, and for a fault that did not come out as planned.
 */
enum { EXIT_UNPLANNED = 2 };
enum { LONGEST_SLEEP = 3600 };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MUST(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
/* The index of the row with that name. Each row is its name, or starts with it. */
#define CHOOSE(what, name, rows) choose(what, name, rows, COUNT(rows), sizeof((rows)[0]))

_Noreturn void give_up(const char *condition, const char *file, int line);
_Noreturn void refuse_usage(const char *usage);
unsigned choose(const char *what, const char *name, const void *rows, size_t count, size_t size);
double number_between(const char *what, const char *text, double least, double most);
void sleep_seconds(double seconds);
/* Zeroed memory with a mapping of its own. */
void *new_pages(size_t size);
