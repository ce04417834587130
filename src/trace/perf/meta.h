/* What a perf.data says about itself. A file has it in sections, and a pipe in records. */
#pragma once

#include "base/map.h"
#include "trace/dat/index.h"

/* docs/reference/perf-data.md lists them. */
enum { PERF_MAX_ATTRS = 65536, PERF_MAX_IDS = 1 << 21, PERF_MAX_QUEUED = 256 << 20 };

/* One event that perf opened, and the layout of its samples. */
struct perf_attr {
	uint64_t sample_type;
	uint64_t read_format;
	bool is_tracepoint;
	bool has_trailer; /* records other than samples end with a time, an id and a CPU */
};

/* An attr on one CPU or task. */
struct perf_id {
	struct perf_attr attr;
	int32_t cpu; /* -1 if unknown */
};

struct perf_meta {
	struct dat_index index; /* the tracing data is the start of a version 6 trace.dat */
	bool is_pipe;
	uint64_t data_start, data_end;
	size_t attr_count;
	struct perf_id first; /* stands for records with no id */
	struct map ids;
	bool has_tracepoints;
	bool has_only_some_tasks;
	uint64_t online_cpus, mapped_cpus, traced_cpus; /* counts; 0 if unknown */
	bool is_traced[TRACE_MAX_CPUS];
};

/* The caller sets the index's `trace`, `types`, and its file's `fd` and `size`. */
int perf_read_header(struct perf_meta *meta, struct error *error);

/* Each reads the body of a record or section, and fails the cursor if that is corrupt. */
void perf_read_attr_record(struct perf_meta *meta, struct cursor *body);
void perf_read_feature(struct perf_meta *meta, uint64_t feature, struct cursor *body);
void perf_read_tracing_data(struct perf_meta *meta, struct cursor *body);
void perf_read_id_index(struct perf_meta *meta, struct cursor *body);
void perf_read_thread_map(struct perf_meta *meta, struct cursor *body);
void perf_read_cpu_map(struct perf_meta *meta, struct cursor *body);

/* Whether only some tasks or CPUs were recorded, as far as the file has said. */
bool perf_is_partial(const struct perf_meta *meta);
