/* The parts of a version 7 trace.dat as bytes, in this machine's byte order, with zstd. */
#pragma once

#include "trace/dat/index.h"

/* Zeroed is ready. */
struct encoder {
	struct buf out;
	struct ZSTD_CCtx_s *zstd;
};

struct stored_format {
	char *system;
	char *text;
};

/* The pages of one CPU: a count of chunks, then `size` bytes of them. */
struct stored_cpu {
	uint32_t cpu;
	uint64_t size;
};

/* What the options say. */
struct dat_contents {
	const struct page_layout *layout;
	const char *clock;
	uint32_t cpu_count;
	uint64_t sections[SECTION_LATENCY + 1]; /* offsets by id; 0 if there is none */
	VECTOR(struct cpu_stats) stats;
	VECTOR(struct stored_cpu) cpus;
	bool is_spool; /* then a spool's log follows the options, and not the pages */
};

void encode_number(struct buf *out, uint64_t value, size_t size);
void encode_section_header(struct buf *out, enum section_id id, bool is_compressed, uint64_t size);

/* Two sizes and the compressed bytes. */
void encode_chunk(struct encoder *encoder, struct span bytes);

/* The sections. Each gives its offset in `out`. */
uint64_t encode_formats(struct encoder *encoder, const struct stored_format *formats, size_t count);
uint64_t encode_table(struct encoder *encoder, enum trace_table table, struct span text);

/*
 * A file begins with the first, goes on with any sections, and has the second just before its
 * pages. With the index in front, a copy that is cut off stays readable.
 */
void encode_start(struct encoder *encoder, struct dat_contents *contents);
void encode_index(struct encoder *encoder, const struct dat_contents *contents);

/* Whether encode_start() began this file. */
bool encode_has_signed(const struct dat_index *index);

void encoder_free(struct encoder *encoder);
