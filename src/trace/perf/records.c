#include "trace/perf/records.h"

#include <zstd.h>

#include "trace/format.h"

enum { HEADER_SIZE = 8, UNPACK_STEP = 128 << 10 };

/* False if no record starts so. The cursor fails if the record is not all there. */
static bool read_record(struct cursor *cursor, struct perf_record *record)
{
	record->type = cursor_number(cursor, 4);
	record->flags = cursor_number(cursor, 2);

	uint64_t size = cursor_number(cursor, 2);

	if (size < HEADER_SIZE || !record->type || record->type >= RECORD_TYPE_LIMIT)
		return false;
	record->body = cursor_bytes(cursor, size - HEADER_SIZE);
	return !cursor->failed;
}

static bool ends_round(const void *context, const uint8_t *bytes)
{
	const struct dat_file *file = context;

	return load_number(bytes, 4, file->swapped) == RECORD_FINISHED_ROUND &&
	       !load_number(bytes + 4, 2, false) &&
	       load_number(bytes + 6, 2, file->swapped) == HEADER_SIZE;
}

static enum perf_step skip_damage(struct perf_records *records)
{
	struct cursor *file = &records->file;

	file->at = records->offset + 1;
	file->failed = false;
	/* All compressed records are one stream, which cannot be joined in the middle. */
	if (records->zstd || !cursor_find(file, HEADER_SIZE, ends_round, file->file))
		file->failed = true;
	records->unpacked.length = records->unpacked_at = records->packed.length = 0;
	records->has_more_output = false;
	return PERF_CORRUPT;
}

static bool unpack(struct perf_records *records)
{
	struct buf *unpacked = &records->unpacked;

	unpacked->length -= records->unpacked_at;
	if (unpacked->length)
		memmove(unpacked->data, unpacked->data + records->unpacked_at, unpacked->length);
	records->unpacked_at = 0;
	if (!records->zstd)
		records->zstd = ZSTD_createDCtx();

	ZSTD_inBuffer in = { records->packed.text, records->packed.length, 0 };
	ZSTD_outBuffer out = { buf_reserve(unpacked, UNPACK_STEP), UNPACK_STEP, 0 };

	if (!records->zstd || ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &in)))
		return false;
	records->packed = (struct span){ records->packed.text + in.pos, in.size - in.pos };
	records->has_more_output = out.pos == out.size;
	unpacked->length += out.pos;
	return true;
}

/* PERF_END when the file has to give more. A record may span compressed records. */
static enum perf_step next_unpacked(struct perf_records *records, struct perf_record *record)
{
	for (;;) {
		struct cursor cursor =
			cursor_in_memory(records->file.file, buf_span(&records->unpacked));

		cursor_skip(&cursor, records->unpacked_at);
		if (read_record(&cursor, record)) {
			records->unpacked_at = (size_t)cursor.at;
			return PERF_RECORD;
		}
		if (!cursor.failed)
			return PERF_CORRUPT;
		if (!records->packed.length && !records->has_more_output)
			return PERF_END;
		if (!unpack(records))
			return PERF_CORRUPT;
	}
}

enum perf_step perf_next_record(struct perf_records *records, struct perf_record *record)
{
	for (;;) {
		enum perf_step step = next_unpacked(records, record);

		if (step != PERF_END)
			return step == PERF_RECORD ? step : skip_damage(records);
		if (!cursor_left(&records->file))
			return records->unpacked_at < records->unpacked.length
				       ? skip_damage(records)
				       : PERF_END;
		records->offset = records->file.at;
		if (!read_record(&records->file, record))
			return skip_damage(records);
		if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED_PADDED)
			return PERF_RECORD;

		struct cursor body = cursor_in_memory(records->file.file, record->body);

		records->packed = record->type == RECORD_COMPRESSED
					  ? record->body
					  : cursor_bytes(&body, cursor_number(&body, 8));
		if (body.failed)
			return skip_damage(records);
	}
}

uint64_t perf_records_end(const struct dat_file *file, uint64_t start)
{
	struct cursor cursor = cursor_in_file(file, start, UINT64_MAX);
	struct perf_record record;

	while (read_record(&cursor, &record)) {
		struct cursor body = cursor_in_memory(file, record.body);

		cursor_skip(&cursor, perf_attachment_size(record.type, &body));
		if (!cursor.failed)
			start = cursor.at;
	}
	cursor_free(&cursor);
	return start;
}

uint64_t perf_attachment_size(uint64_t type, struct cursor *body)
{
	if (type == RECORD_TRACING_DATA)
		return cursor_number(body, 4);
	return type == RECORD_AUXTRACE ? cursor_number(body, 8) : 0;
}

void perf_records_free(struct perf_records *records)
{
	cursor_free(&records->file);
	ZSTD_freeDCtx(records->zstd);
	buf_free(&records->unpacked);
}
