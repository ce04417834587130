/* Tells a log from the text of a trace, and reads no further ahead than it must. */
#pragma once

#include "trace/log_grammar.h"
#include "trace/text/lines.h"

enum survey_result { SURVEY_FAILED, SURVEY_LOG, SURVEY_NO_LOG };

/* Whole megabytes that hold neither a log's line nor an event are passed over. The rest is kept. */
enum survey_result survey_text(struct lines *lines, const struct log_grammar *grammar,
			       struct error *error);
