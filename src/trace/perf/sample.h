/* The parts of a record whose layout depends on its attr. */
#pragma once

#include "trace/perf/meta.h"

struct perf_sample {
	const struct perf_id *id;
	uint64_t time; /* 0 if it has none */
	int32_t task;  /* -1 if unknown */
	int32_t cpu;   /* likewise */
	struct span raw;
};

/* False if the record is too short, or belongs to no attr. */
bool perf_parse_sample(const struct perf_meta *meta, struct span body, struct perf_sample *sample);

/* What the end of any other record of the kernel's says, which may be nothing. */
struct perf_sample perf_parse_trailer(const struct perf_meta *meta, struct span body);
