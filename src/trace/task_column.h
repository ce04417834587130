/* The first column of a printed event, kept ready because most events repeat a recent one. */
#pragma once

#include "trace/event.h"

enum { TASK_NAME_WIDTH = 16, TASK_PID_WIDTH = 7 };

struct task_column {
	char text[56]; /* "name-pid ", padded */
	uint32_t length;
	int32_t pid;
	bool is_plain;
};

/* Whether it is all printable ASCII, and so needs no escaping. */
static inline bool is_plain(struct span text)
{
	for (size_t i = 0; i < text.length; i++) {
		if (text.text[i] < ' ' || text.text[i] > '~')
			return false;
	}
	return true;
}

/* Good until the next call. */
const struct task_column *trace_task_column(struct trace *trace, int32_t pid);
