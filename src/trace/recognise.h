/* Tells whether a file holds a recording, without reading it all. */
#pragma once

#include "trace/source.h"

enum holding { HOLDS_OTHER, HOLDS_RECORDING, HOLDS_UNKNOWN };

/* Sets up a trace's `is_known_event`, on which a paste with no columns depends. May be NULL. */
typedef void trace_adviser(struct trace *trace);

/* One for callers that know no events, and would rather take any name for an event's. */
trace_adviser advise_any_name;

/* Never opens a pipe or a device. With HOLDS_UNKNOWN, `error` says why it cannot be read. */
enum holding recognise_file(const char *path, trace_adviser *advise, struct error *error);

/* Whether it begins as a recording does, as against a log or a report that quotes events. */
bool recognise_start(const char *path);

bool recognise_log(const char *path, const struct log_grammar *grammar);

/* Whether an open file has a recording from `offset` on. This moves its position. */
bool recognise_part(int fd, uint64_t offset, trace_adviser *advise);
