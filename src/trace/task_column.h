/* The first column of a printed event, kept ready because most events repeat a recent one. */
#pragma once

#include "trace/event.h"

enum { TASK_NAME_WIDTH = 16, TASK_PID_WIDTH = 7 };

struct task_column {
	char text[56]; /* "name-pid ", padded */
	uint32_t length;
	int32_t pid;
};

/* Good until the next call. */
const struct task_column *trace_task_column(struct trace *trace, int32_t pid);
