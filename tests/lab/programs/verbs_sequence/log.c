#include "log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

static void log_call(const char *function, bool worked, int result)
{
	printf("%s %s %d errno=%d\n", function, worked ? "ok" : "refused", result, errno);
}

int log_status(const char *function, int result)
{
	log_call(function, result == 0, result);
	return result;
}

int log_count(const char *function, int count)
{
	log_call(function, count >= 0, count);
	return count;
}

void *log_pointer(const char *function, void *result)
{
	log_call(function, result, 0);
	return result;
}

void *log_mapping(const char *function, void *result)
{
	log_call(function, result != MAP_FAILED, 0);
	return result;
}

void detail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("  ", stdout);
	vprintf(format, arguments);
	putchar('\n');
	va_end(arguments);
}
