/* I/O that was already waiting when the recording began, and so has no event of its own. */
#pragma once

#include "model/io/source.h"

/* sysfs counts that many requests of the source that await their answer. Counting `took` time. */
void earlier_io_counted(struct origin *origin, const struct event *event, struct io_source *source,
			uint32_t count, uint64_t took);

/* A request ended that began at that time, or at 0 if that is unknown. */
void earlier_io_ended(struct origin *origin, struct io_source *source, uint64_t began);

void earlier_io_judge(struct origin *origin, const struct io_source *source);
