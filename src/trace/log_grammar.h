/* What the log reader must be told, since it knows no program's lines itself. */
#pragma once

#include "base/util.h"

/* The system of every event that is read from a log. */
#define LOG_SYSTEM "log"

/* Of a long line, only this much is kept on each side of where its message starts. */
enum { LOG_LONGEST_PART = 1024 };

struct log_match {
	const char *name; /* static */
	size_t at;	  /* where the message starts; a launcher's prefix comes before */
	size_t end; /* from here on there may be another, as in a paste that lost its newlines */
	bool is_telling; /* no other kind of text has such a line */
};

struct log_grammar {
	bool (*find)(struct span line, bool unterminated, struct log_match *match);
	bool (*is_trace_event)(struct span name);
};
