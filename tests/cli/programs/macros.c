/* Emits each event of macros_trace.h, and of a second system. */
#include <stdio.h>

#define CREATE_TRACE_POINTS
#include "macros_trace.h"

#include "step.h"

int main(void)
{
	static const u32 words[] = { 1, 0xbeef, 0 };

	trace_numbers(7, (void *)0x1234);
	trace_numbers(-2, NULL);
	trace_text_plain("mlx5_0", "two words");
	trace_text_plain(NULL, "");
	trace_text_if(NULL, "skipped");
	trace_text_if("a", "b");
	trace_text_short("a", "b");
	trace_tables(GREEN, MAY_READ | MAY_BIND);
	trace_tables(BLUE, MAY_WRITE | 16);
	trace_tables(UNSET, 0);
	trace_tables(RED, 32);
	trace_tables((enum colour)9, 1);
	trace_arrays(words, 0);
	trace_arrays(words, 2);
	trace_bare();
	trace_step(1, 2);
	printf("%s\n", str_on_off(trace_bare_enabled()));
	return 0;
}
