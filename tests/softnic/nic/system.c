#include "system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_S = 1000000000, LONGEST_LINE = 200 };

static bool tracing;

__attribute__((constructor)) static void read_tracing(void)
{
	tracing = getenv("SOFTNIC_TRACE");
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

size_t page_size(void)
{
	return (size_t)getpagesize();
}

void close_unhooked(int fd)
{
	syscall(SYS_close, fd);
}

void trace(const char *format, ...)
{
	char line[LONGEST_LINE];
	va_list arguments;
	size_t size;

	if (!tracing)
		return;
	size = (size_t)snprintf(line, sizeof(line), "softnic[%d]: ", getpid());
	va_start(arguments, format);
	vsnprintf(line + size, sizeof(line) - size, format, arguments);
	va_end(arguments);
	size = strlen(line);
	line[size++] = '\n';
	syscall(SYS_write, STDERR_FILENO, line, size);
}
