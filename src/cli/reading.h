/* The first reading of each input, on as many cores as can be used. */
#pragma once

#include "cli/pipeline.h"
#include "job/questions.h"

/* Gives the job an origin for each input, and the pipeline its source. */
int reading_of_all(struct pipeline *pipeline, struct error *error);

/* `recall` is NULL in a first reading. */
static ALWAYS_INLINE int reading_feed(struct source *source, struct origin *origin,
				      struct recall *recall, struct error *error)
{
	for (;;) {
		enum source_status status = source->next(source, error);

		if (likely(status == SOURCE_EVENT)) {
			if (recall)
				recall_answer_before(recall, source->event.time);
			dispatch_event(&source->event);
		} else if (status == SOURCE_GAP) {
			origin_gap(origin, &source->gap);
		} else {
			return status == SOURCE_FAILED ? -1 : 0;
		}
	}
}
