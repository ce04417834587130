/* Turns a program's description of an event into the format that a trace.dat stores. */
#pragma once

#include "base/buf.h"

/* See struct shared_type. Gives the system, which points into `description`; NULL if damaged. */
const char *user_format(struct span description, unsigned id, struct buf *out);

/* A format up to its own fields. */
void user_format_head(const char *name, unsigned id, struct buf *out);
