/* The lines of a text trace that are not events: headers and loss markers. */
#pragma once

#include "trace/event.h"

enum remark_kind {
	REMARK_UNKNOWN,	    /* not part of a trace */
	REMARK_FILLER,	    /* blank, or a line of a stack trace */
	REMARK_COMMENT,	    /* between events, it may stand for lines left out */
	REMARK_HEADER,	    /* shows that this is a trace, and no more */
	REMARK_ENTRY_COUNT, /* `count` of `written` events follow, from `cpu` CPUs */
	REMARK_LOST,	    /* `cpu` lost `count` events, or an unknown number if 0 */
	REMARK_CPU_STARTED, /* the events of `cpu` up to here were overwritten */
};

struct remark {
	enum remark_kind kind;
	int32_t cpu; /* -1 if not given */
	uint64_t count;
	uint64_t written;
};

struct remark remark_parse(struct span line);
