#include "base/tell.h"

#include <stdio.h>

#include "base/escape.h"
#include "base/progress.h"

void tell(const char *format, ...)
{
	struct buf line = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&line, format, args);
	va_end(args);
	escape_terminal_tail(&line, 0);
	progress_stop();
	fprintf(stderr, "rdmatrace: %s\n", buf_string(&line));
	buf_free(&line);
}
