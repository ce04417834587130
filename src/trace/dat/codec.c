#include "trace/dat/codec.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"

bool codec_recognises(enum codec codec, const uint8_t *data)
{
	if (codec == CODEC_ZSTD)
		return !memcmp(data, "\x28\xb5\x2f\xfd", CODEC_MAGIC_SIZE);
	return codec == CODEC_ZLIB && (data[0] & 0x8f) == Z_DEFLATED &&
	       (data[0] << 8 | data[1]) % 31 == 0;
}

static enum decode_result decode_zstd(struct decompressor *decoder, struct span in,
				      ZSTD_outBuffer *out)
{
	ZSTD_inBuffer input = { in.text, in.length, 0 };

	if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
		return DECODE_CORRUPT;
	ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_only);

	size_t wanted = ZSTD_decompressStream(decoder->zstd, out, &input);

	if (ZSTD_isError(wanted))
		return DECODE_CORRUPT;
	return wanted ? DECODE_CUT : DECODE_WHOLE;
}

static enum decode_result decode_zlib(struct decompressor *decoder, struct span in,
				      ZSTD_outBuffer *out)
{
	if (!decoder->zlib) {
		decoder->zlib = xcalloc(1, sizeof(*decoder->zlib));
		inflateInit(decoder->zlib);
	}

	z_stream *stream = decoder->zlib;

	if (inflateReset(stream) != Z_OK)
		return DECODE_CORRUPT;
	stream->next_in = (const Bytef *)in.text;
	stream->avail_in = (uInt)in.length;
	stream->next_out = out->dst;
	stream->avail_out = (uInt)out->size;

	int status = inflate(stream, Z_FINISH);

	out->pos = out->size - stream->avail_out;
	if (status == Z_STREAM_END)
		return DECODE_WHOLE;
	return status == Z_BUF_ERROR ? DECODE_CUT : DECODE_CORRUPT;
}

enum decode_result decode(struct decompressor *decoder, enum codec codec, struct span in, void *out,
			  size_t *size)
{
	ZSTD_outBuffer output = { out, *size, 0 };
	enum decode_result result = DECODE_CORRUPT;

	if (codec == CODEC_ZSTD)
		result = decode_zstd(decoder, in, &output);
	else if (codec == CODEC_ZLIB)
		result = decode_zlib(decoder, in, &output);
	*size = output.pos;
	return result == DECODE_WHOLE && output.pos != output.size ? DECODE_CORRUPT : result;
}

void decompressor_free(struct decompressor *decoder)
{
	ZSTD_freeDCtx(decoder->zstd);
	if (decoder->zlib)
		inflateEnd(decoder->zlib);
	free(decoder->zlib);
}
