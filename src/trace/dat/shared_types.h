/* Every rank's file has the same formats, so each text is parsed and kept once. Thread-safe. */
#pragma once

#include "trace/format.h"

/* As format_parse(), but the type's names and fields may be another's too. */
struct event_type *shared_type_parse(struct trace *trace, struct span system, struct span text,
				     struct error *error);

/* It takes NULL too. */
void shared_type_free(struct event_type *type);
