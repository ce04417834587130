#include "trace/dat/stream.h"

#include "trace/dat/limits.h"

/* Writers differ on whether an extent's size takes in its 4-byte count of chunks. */
enum { EXTENT_SLACK = 4 };

struct chunk_rules {
	const struct dat_file *file;
	uint32_t page_size;
};

static bool starts_chunk(const void *context, const uint8_t *bytes)
{
	const struct chunk_rules *rules = context;
	uint64_t packed = load_number(bytes, 4, rules->file->swapped);
	uint64_t size = load_number(bytes + 4, 4, rules->file->swapped);

	return codec_recognises(rules->file->codec, bytes + CHUNK_HEADER_SIZE) && size &&
	       size <= min_u64((uint64_t)rules->page_size * DAT_MAX_CHUNK_PAGES,
			       DAT_MAX_CHUNK_SIZE) &&
	       packed >= CODEC_MAGIC_SIZE && packed <= size + size / 8 + DAT_MIN_PAGE_SIZE;
}

bool chunk_peek(const struct dat_file *file, uint32_t page_size, uint64_t offset,
		struct chunk *chunk)
{
	struct chunk_rules rules = { file, page_size };
	uint8_t bytes[CHUNK_PEEK_SIZE];

	if (file_read(file, offset, bytes, sizeof(bytes)) < sizeof(bytes) ||
	    !starts_chunk(&rules, bytes))
		return false;
	chunk->start = offset + CHUNK_HEADER_SIZE;
	chunk->end = chunk->start + load_number(bytes, 4, file->swapped);
	chunk->size = (size_t)load_number(bytes + 4, 4, file->swapped);
	return true;
}

bool chunk_find(const struct dat_file *file, uint32_t page_size, uint64_t *offset, uint64_t end)
{
	struct chunk_rules rules = { file, page_size };
	struct cursor cursor = cursor_in_file(file, *offset, elapsed(*offset, end));
	bool is_found = cursor_find(&cursor, CHUNK_PEEK_SIZE, starts_chunk, &rules);

	*offset = cursor.at;
	cursor_free(&cursor);
	return is_found;
}

struct stream stream_open(const struct dat_file *file, const struct extent *extent,
			  size_t batch_size)
{
	size_t pages = (size_t)max_u64(batch_size / extent->page_size, 1);

	return (struct stream){ .file = file,
				.extent = *extent,
				.batch_size = pages * extent->page_size,
				.enough = SIZE_MAX };
}

static void end_batch(struct batch *batch, enum batch_end end, uint64_t offset)
{
	batch->end = end;
	batch->damage_offset = offset;
}

static void read_plain(struct stream *stream, struct batch *batch)
{
	struct extent *extent = &stream->extent;
	size_t wanted = (size_t)min_u64(stream->batch_size, extent->end - extent->start);
	size_t got = file_read(stream->file, extent->start, batch->pages.data, wanted);

	batch->pages.length = got;
	for (size_t at = 0; at < got; at += extent->page_size)
		*vector_push(&batch->offsets) = extent->start + at;
	extent->start += got;
	if (got < wanted)
		end_batch(batch, BATCH_CUT, min_u64(extent->start, stream->file->size));
	else if (extent->start == extent->end)
		batch->end = BATCH_LAST;
}

/* The sizes of a bad chunk are not to be trusted, so the next is found by its looks. */
static void skip_bad_chunk(struct stream *stream, struct batch *batch)
{
	struct extent *extent = &stream->extent;

	end_batch(batch, BATCH_CORRUPT, extent->start++);
	if (!extent->chunks &&
	    (++stream->bad_chunks == DAT_MAX_BAD_CHUNKS ||
	     !chunk_find(stream->file, extent->page_size, &extent->start, extent->end)))
		extent->start = extent->end;
	stream->chunk_done = 0;
}

/*
 * A chunk that is larger than a batch is decompressed anew for each part of it. That is slow, but
 * keeps memory bounded where hundreds of CPUs have large pages.
 */
static void read_chunk(struct stream *stream, const struct chunk *chunk,
		       struct workspace *workspace, struct batch *batch)
{
	struct extent *extent = &stream->extent;
	size_t wanted = (size_t)(chunk->end - chunk->start), size = chunk->size;
	char *packed = buf_reserve(&workspace->packed, wanted);
	struct span in = { packed, file_read(stream->file, chunk->start, packed, wanted) };
	char *end = batch->pages.data + batch->pages.length;
	char *out = size > stream->batch_size ? buf_reserve(&workspace->unpacked, size) : end;
	enum decode_result result =
		decode(&workspace->decoder, stream->file->codec, in, out, &size);

	if (result != (in.length < wanted ? DECODE_CUT : DECODE_WHOLE)) {
		skip_bad_chunk(stream, batch);
		return;
	}

	size_t part = (size_t)min_u64(elapsed(stream->chunk_done, size), stream->batch_size);

	if (out != end)
		memcpy(end, out + stream->chunk_done, part);
	batch->pages.length += part;
	for (size_t at = 0; at < part; at += extent->page_size)
		*vector_push(&batch->offsets) = extent->start;
	stream->chunk_done += part;
	if (stream->chunk_done < size)
		return;
	stream->chunk_done = 0;
	extent->start = chunk->end;
	if (result == DECODE_CUT)
		end_batch(batch, BATCH_CUT, chunk->start + in.length);
}

static void skip_to_listed_chunk(struct extent *extent)
{
	for (; extent->chunk_count && *extent->chunks < extent->start; extent->chunk_count--)
		extent->chunks++;
	extent->start = extent->chunk_count ? *extent->chunks : extent->end;
}

static void read_chunks(struct stream *stream, struct workspace *workspace, struct batch *batch)
{
	const struct extent *extent = &stream->extent;
	const struct dat_file *file = stream->file;
	struct chunk chunk;

	while (batch->end == BATCH_MORE && batch->pages.length % extent->page_size == 0) {
		if (extent->chunks)
			skip_to_listed_chunk(&stream->extent);
		if (elapsed(extent->start, extent->end) <= EXTENT_SLACK)
			batch->end = BATCH_LAST;
		else if (elapsed(extent->start, file->size) < CHUNK_PEEK_SIZE)
			end_batch(batch, BATCH_CUT, file->size);
		else if (!chunk_peek(file, extent->page_size, extent->start, &chunk) ||
			 chunk.end > extent->end)
			skip_bad_chunk(stream, batch);
		else if (batch->pages.length && batch->pages.length + chunk.size >
							min_u64(stream->batch_size, stream->enough))
			return;
		else
			read_chunk(stream, &chunk, workspace, batch);
	}
}

void stream_read(struct stream *stream, struct workspace *workspace, struct batch *batch)
{
	uint64_t start = min_u64(stream->extent.start, stream->file->size);

	/* Not buf_reserve(), which may round up: there is a batch or two for every CPU. */
	if (batch->pages.capacity < stream->batch_size) {
		batch->pages.data = xrealloc(batch->pages.data, stream->batch_size, 1);
		batch->pages.capacity = stream->batch_size;
	}
	batch->pages.length = 0;
	batch->offsets.count = 0;
	batch->end = BATCH_MORE;
	if (stream->extent.is_compressed)
		read_chunks(stream, workspace, batch);
	else
		read_plain(stream, batch);
	batch->bytes_read = min_u64(stream->extent.start, stream->file->size) - start;
}

void batch_free(struct batch *batch)
{
	buf_free(&batch->pages);
	free(batch->offsets.items);
}

void workspace_free(struct workspace *workspace)
{
	decompressor_free(&workspace->decoder);
	buf_free(&workspace->packed);
	buf_free(&workspace->unpacked);
}
