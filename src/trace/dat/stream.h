/* Reads the pages of one extent in batches, and gets past damage. Any one thread may do it. */
#pragma once

#include "trace/dat/index.h"

/* Compressed pages come in chunks: two 32-bit sizes, then the data. */
struct chunk {
	uint64_t start; /* of the data */
	uint64_t end;
	size_t size; /* once decompressed */
};

enum { CHUNK_HEADER_SIZE = 8, CHUNK_PEEK_SIZE = CHUNK_HEADER_SIZE + CODEC_MAGIC_SIZE };

/* False if no chunk can start at `offset`. */
bool chunk_peek(const struct dat_file *file, uint32_t page_size, uint64_t offset,
		struct chunk *chunk);

/* Moves `*offset` on to where one can, before `end`. */
bool chunk_find(const struct dat_file *file, uint32_t page_size, uint64_t *offset, uint64_t end);

enum batch_end {
	BATCH_MORE,
	BATCH_CORRUPT, /* pages are lost after these, and more may follow */
	BATCH_LAST,
	BATCH_CUT, /* the rest is lost */
};

struct batch {
	struct buf pages;	  /* only the last can be short */
	VECTOR(uint64_t) offsets; /* of each page, or of its chunk */
	uint64_t bytes_read;	  /* of the file */
	enum batch_end end;
	uint64_t damage_offset;
};

struct stream {
	const struct dat_file *file;
	struct extent extent; /* its start moves on */
	size_t batch_size;    /* a whole number of pages */
	size_t enough;	      /* only its first chunk may take a batch past this */
	size_t chunk_done;    /* of a chunk that is larger than a batch */
	unsigned bad_chunks;
};

/* What a thread needs in order to read. Zeroed is ready. */
struct workspace {
	struct decompressor decoder;
	struct buf packed;
	struct buf unpacked;
};

/* Batches hold at most `batch_size` bytes, or one page. */
struct stream stream_open(const struct dat_file *file, const struct extent *extent,
			  size_t batch_size);
void stream_read(struct stream *stream, struct workspace *workspace, struct batch *batch);

void batch_free(struct batch *batch);
void workspace_free(struct workspace *workspace);
