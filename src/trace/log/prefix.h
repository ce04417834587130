/* What launchers, loggers and mail programs put in front of a line. */
#pragma once

#include "base/util.h"

struct log_prefix {
	uint64_t time;	  /* 0 if it has none */
	uint64_t tag;	  /* the same for the lines of one process; 0 if nothing tells them apart */
	int64_t rank;	  /* -1 if it is not given */
	struct span host; /* may be empty */
};

/* Reads as far as it knows the forms. `front` is the line up to its message. */
struct log_prefix log_prefix_parse(struct span front);
