/* The two kinds of compression that a trace.dat may use. */
#pragma once

#include "base/util.h"

enum codec { CODEC_NONE, CODEC_ZSTD, CODEC_ZLIB };

enum { CODEC_MAGIC_SIZE = 4 };

/* Whether compressed data could start with these CODEC_MAGIC_SIZE bytes. */
bool codec_recognises(enum codec codec, const uint8_t *data);

/* What one thread keeps between calls. Zeroed is ready. */
struct decompressor {
	struct ZSTD_DCtx_s *zstd;
	struct z_stream_s *zlib;
};

enum decode_result {
	DECODE_WHOLE,
	DECODE_CUT,	/* the input ended early; what came out is right */
	DECODE_CORRUPT, /* what came out may be wrong */
};

/* `*size` is the size that the data should have, and becomes the number of bytes written. */
enum decode_result decode(struct decompressor *decoder, enum codec codec, struct span in, void *out,
			  size_t *size);
void decompressor_free(struct decompressor *decoder);
