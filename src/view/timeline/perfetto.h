/* A timeline in the Trace Event format, written as lives end. */
#pragma once

#include "base/json.h"
#include "base/output.h"
#include "job/job.h"

struct perfetto {
	struct output *out;
	struct job *job;
	struct stretch window;
	bool with_partial; /* lives whose start is not in the trace */

	struct json json;
	const struct trace *trace; /* whose times are in hand; the window is in those */
	struct map groups, tracks;
	uint32_t last_id; /* of a process or thread */
	uint64_t flows;
	uint64_t slices;
	uint64_t levels[MODEL_COUNT]; /* of the counters, as last written */
	const struct trace *levels_of;
	bool has_levels;
	struct buf name;
};

/* Fill in the members above `json` first. */
void perfetto_begin(struct perfetto *perfetto);
struct observer perfetto_observer(struct perfetto *perfetto);

/* Once the job is finished. It adds the ranks' own lives, and the findings. */
void perfetto_end(struct perfetto *perfetto);
void perfetto_free(struct perfetto *perfetto);
