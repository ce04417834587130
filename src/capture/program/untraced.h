/* The programs that were started under `run` and never loaded the tracer. */
#pragma once

#include "capture/program/writer.h"
#include "tracepoint/shared.h"

/* Once the command has ended. */
void name_untraced_programs(const struct shared_session *session, struct run_writer *writer);
