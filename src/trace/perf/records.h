/* The records of a perf.data in file order, with the compressed ones unpacked. */
#pragma once

#include "trace/dat/file.h"

enum perf_record_type {
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_LOST_SAMPLES = 13,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_PADDED = 83,
	RECORD_TYPE_LIMIT = 128,
};

struct perf_record {
	uint64_t type;
	uint64_t flags;
	struct span body; /* good until the next is read */
};

/* Zeroed but for `file`. */
struct perf_records {
	struct cursor file;
	uint64_t offset; /* of the last record, or of the compressed one that held it */
	struct ZSTD_DCtx_s *zstd;
	struct span packed;
	bool has_more_output;
	struct buf unpacked;
	size_t unpacked_at;
};

enum perf_step { PERF_RECORD, PERF_CORRUPT, PERF_END };

/* After PERF_CORRUPT it goes on at the end of the round, if it can. */
enum perf_step perf_next_record(struct perf_records *records, struct perf_record *record);
void perf_records_free(struct perf_records *records);

/* How far whole records follow each other from `start`. */
uint64_t perf_records_end(const struct dat_file *file, uint64_t start);

/* Of the bytes that follow some records, whose size does not count them. */
uint64_t perf_attachment_size(uint64_t type, struct cursor *body);
