#include "trace/filter.h"

#include <inttypes.h>
#include <lzma.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"
#include "trace/joined.h"

/* Real traces shrink about 30 times. The decoders' memory is that of `xz -9` and `zstd --long`. */
enum { MAX_EXPANSION = 2000, ANY_EXPANSION_UP_TO = 8 << 20, XZ_MEMORY = 256 << 20 };
enum { LONGEST_MAGIC = 6 };

struct flow {
	const uint8_t *in;
	size_t in_left;
	uint8_t *out;
	size_t out_left;
};

/* STEP_WHOLE: the data may end here. */
enum step { STEP_MORE, STEP_WHOLE, STEP_CORRUPT };

struct wrapping {
	const char *name;
	struct span magic;
	enum step (*step)(struct filter *filter, struct flow *flow);
};

struct filter {
	struct input below;
	const struct wrapping *wrapping;
	z_stream gzip;
	ZSTD_DStream *zstd;
	lzma_stream xz;
	bool is_started, is_whole, below_ended, ended;
	uint8_t spill[4]; /* of a character that did not fit */
	size_t spilled;
	uint64_t produced;
	size_t held, used;
	uint8_t block[1 << 16];
};

static enum step step_gzip(struct filter *filter, struct flow *flow)
{
	z_stream *stream = &filter->gzip;

	if (!filter->is_started && inflateInit2(stream, 16 + MAX_WBITS) != Z_OK)
		return STEP_CORRUPT;
	stream->next_in = (Bytef *)flow->in;
	stream->avail_in = (uInt)flow->in_left;
	stream->next_out = flow->out;
	stream->avail_out = (uInt)flow->out_left;

	int status = inflate(stream, Z_NO_FLUSH);

	*flow = (struct flow){ stream->next_in, stream->avail_in, stream->next_out,
			       stream->avail_out };
	if (status == Z_STREAM_END)
		return inflateReset(stream) == Z_OK ? STEP_WHOLE
						    : STEP_CORRUPT; /* another may follow */
	return status == Z_OK || status == Z_BUF_ERROR ? STEP_MORE : STEP_CORRUPT;
}

static enum step step_zstd(struct filter *filter, struct flow *flow)
{
	ZSTD_inBuffer in = { flow->in, flow->in_left, 0 };
	ZSTD_outBuffer out = { flow->out, flow->out_left, 0 };

	if (!filter->is_started && !(filter->zstd = ZSTD_createDStream()))
		return STEP_CORRUPT;

	size_t status = ZSTD_decompressStream(filter->zstd, &out, &in);

	*flow = (struct flow){ flow->in + in.pos, in.size - in.pos, flow->out + out.pos,
			       out.size - out.pos };
	return ZSTD_isError(status) ? STEP_CORRUPT : status ? STEP_MORE : STEP_WHOLE;
}

static enum step step_xz(struct filter *filter, struct flow *flow)
{
	lzma_stream *stream = &filter->xz;

	if ((!filter->is_started || filter->is_whole) &&
	    lzma_stream_decoder(stream, XZ_MEMORY, 0) != LZMA_OK)
		return STEP_CORRUPT;
	stream->next_in = flow->in;
	stream->avail_in = flow->in_left;
	stream->next_out = flow->out;
	stream->avail_out = flow->out_left;

	lzma_ret status = lzma_code(stream, filter->below_ended ? LZMA_FINISH : LZMA_RUN);

	*flow = (struct flow){ stream->next_in, stream->avail_in, stream->next_out,
			       stream->avail_out };
	return status == LZMA_STREAM_END		       ? STEP_WHOLE
	       : status == LZMA_OK || status == LZMA_BUF_ERROR ? STEP_MORE
							       : STEP_CORRUPT;
}

static uint32_t unit_at(const struct filter *filter, const uint8_t *at)
{
	bool big_endian = filter->below.head[0] == '\xfe' || !filter->below.head[0];

	return big_endian ? (uint32_t)at[0] << 8 | at[1] : (uint32_t)at[1] << 8 | at[0];
}

/* The bytes are left in reverse, to be taken from the end. */
static size_t spill_utf8(uint8_t spill[4], uint32_t code)
{
	size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = 0; i + 1 < length; i++, code >>= 6)
		spill[i] = (uint8_t)(0x80 | (code & 0x3f));
	spill[length - 1] = (uint8_t)(length > 1 ? code | 0xf00U >> length : code);
	return length;
}

static enum step step_utf16(struct filter *filter, struct flow *flow)
{
	for (;;) {
		for (; filter->spilled && flow->out_left; flow->out_left--)
			*flow->out++ = filter->spill[--filter->spilled];
		if (filter->spilled || flow->in_left < 2)
			return flow->in_left ? STEP_MORE : STEP_WHOLE;

		uint32_t code = unit_at(filter, flow->in);
		size_t taken = 2;

		if (code >> 10 == 0xd800 >> 10 && flow->in_left < 4)
			return STEP_MORE;
		if (code >> 10 == 0xd800 >> 10 &&
		    unit_at(filter, flow->in + 2) >> 10 == 0xdc00 >> 10) {
			code = 0x10000 +
			       ((code & 0x3ff) << 10 | (unit_at(filter, flow->in + 2) & 0x3ff));
			taken = 4;
		}
		flow->in += taken;
		flow->in_left -= taken;
		filter->spilled = spill_utf8(filter->spill, code);
	}
}

static const struct wrapping wrappings[] = {
	{ "UTF-16", { "\xff\xfe", 2 }, step_utf16 },
	{ "UTF-16", { "\xfe\xff", 2 }, step_utf16 },
	{ "gzip", { "\x1f\x8b", 2 }, step_gzip },
	{ "zstd", { "\x28\xb5\x2f\xfd", 4 }, step_zstd },
	{ "xz", { "\xfd\x37zXZ", 6 }, step_xz },
};

/* With no byte-order mark, every other byte of ASCII is a NUL. */
static bool is_bare_utf16(const struct input *input)
{
	for (size_t i = 0; i < sizeof(input->head); i++)
		if (i >= input->head_length || !input->head[i] != (i % 2 != !input->head[0]))
			return false;
	return true;
}

struct filter *filter_open(const struct input *input)
{
	const struct wrapping *found = is_bare_utf16(input) ? &wrappings[0] : NULL;

	for (const struct wrapping *it = wrappings; it < wrappings + ARRAY_SIZE(wrappings); it++)
		if (input->head_length >= it->magic.length &&
		    !memcmp(input->head, it->magic.text, it->magic.length))
			found = it;
	if (!found)
		return NULL;

	struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->below = *input;
	filter->wrapping = found;
	return filter;
}

static int refill(struct filter *filter, struct error *error)
{
	filter->held -= filter->used;
	memmove(filter->block, filter->block + filter->used, filter->held);
	filter->used = 0;

	ssize_t got = input_read(&filter->below, filter->block + filter->held,
				 sizeof(filter->block) - filter->held, error);

	filter->below_ended = !got;
	filter->held += got > 0 ? (size_t)got : 0;
	return got < 0 ? -1 : 0;
}

static uint64_t consumed(const struct filter *filter)
{
	return filter->below.position - (filter->held - filter->used);
}

static void end(struct filter *filter, const char *fault, char damage[INPUT_DAMAGE_SIZE])
{
	filter->ended = true;
	if (*filter->below.damage)
		memcpy(damage, filter->below.damage, INPUT_DAMAGE_SIZE);
	else if (fault)
		snprintf(damage, INPUT_DAMAGE_SIZE, "its %s data is %s at byte %" PRIu64,
			 filter->wrapping->name, fault, consumed(filter));
}

static bool is_padding(uint8_t byte)
{
	return !byte || byte == '\n' || byte == '\r';
}

static bool starts_stream(const struct filter *filter)
{
	const uint8_t *next = filter->block + filter->used;
	size_t left = filter->held - filter->used;
	struct span magic = filter->wrapping->magic;

	if (filter->wrapping->step == step_zstd && left >= 4 && next[0] >> 4 == 5 &&
	    !memcmp(next + 1, "\x2a\x4d\x18", 3))
		return true; /* a frame to be skipped */
	return !memcmp(next, magic.text, min_u64(left, magic.length));
}

/* Only a stream of the same kind can go on where one has ended. */
static int pass_between_streams(struct filter *filter, char damage[INPUT_DAMAGE_SIZE],
				struct error *error)
{
	for (;;) {
		while (filter->used < filter->held && is_padding(filter->block[filter->used]))
			filter->used++;
		if (filter->below_ended || filter->held - filter->used >= LONGEST_MAGIC)
			break;
		if (refill(filter, error))
			return -1;
	}
	if (filter->used == filter->held)
		end(filter, NULL, damage);
	else if (!starts_stream(filter))
		return joined_at_byte(filter->below.name, consumed(filter), error);
	return 0;
}

ssize_t filter_read(struct filter *filter, void *data, size_t size, char damage[INPUT_DAMAGE_SIZE],
		    struct error *error)
{
	size_t made = 0;

	size = min_u64(size, 1 << 20);
	while (!made && !filter->ended) {
		if (filter->is_whole && filter->wrapping->step != step_utf16 &&
		    pass_between_streams(filter, damage, error))
			return -1;
		if (filter->ended)
			break;

		struct flow flow = { filter->block + filter->used, filter->held - filter->used,
				     data, size };
		enum step step = filter->wrapping->step(filter, &flow);
		bool took = filter->held - flow.in_left > filter->used;

		filter->is_started = true;
		filter->used = filter->held - flow.in_left;
		made = size - flow.out_left;
		if (made || took)
			filter->is_whole = step == STEP_WHOLE;
		if (step == STEP_CORRUPT)
			end(filter, "corrupt", damage);
		else if (!made && !took && filter->below_ended)
			end(filter, filter->is_whole ? NULL : "cut off", damage);
		else if (!made && !took && refill(filter, error))
			return -1;
	}
	filter->produced += made;
	if (filter->produced > ANY_EXPANSION_UP_TO &&
	    filter->produced / MAX_EXPANSION > consumed(filter))
		return error_set(error, "%s: its %s data expands more than the limit of %d times",
				 filter->below.name, filter->wrapping->name, MAX_EXPANSION);
	return (ssize_t)made;
}

void filter_close(struct filter *filter)
{
	if (filter->wrapping->step == step_gzip)
		inflateEnd(&filter->gzip);
	ZSTD_freeDStream(filter->zstd);
	lzma_end(&filter->xz);
	input_close(&filter->below);
	free(filter);
}
