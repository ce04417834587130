#include "trace/dat/encode.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <zstd.h>

#define SIGNATURE "rdmatrace"

enum { LEVEL = 1, COUNT_SIZE = 4 };

static void store_number(void *to, uint64_t value, size_t size)
{
	size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(value) - size : 0;

	memcpy(to, (const char *)&value + skipped, size);
}

void encode_number(struct buf *out, uint64_t value, size_t size)
{
	store_number(buf_reserve(out, size), value, size);
	out->length += size;
}

static void add_string(struct buf *out, const char *text)
{
	buf_add(out, text, strlen(text) + 1);
}

static void add_sized(struct buf *out, struct span text, size_t size_size)
{
	encode_number(out, text.length, size_size);
	buf_add(out, text.text, text.length);
}

void encode_section_header(struct buf *out, enum section_id id, bool is_compressed, uint64_t size)
{
	encode_number(out, id, 2);
	encode_number(out, is_compressed, 2);
	encode_number(out, 0, 4); /* its description: the one string that there is */
	encode_number(out, size, 8);
}

void encode_chunk(struct encoder *encoder, struct span bytes)
{
	struct buf *out = &encoder->out;
	size_t room = ZSTD_compressBound(bytes.length), size = 0;
	char *data = buf_reserve(out, 8 + room) + 8;

	if (!encoder->zstd && (encoder->zstd = ZSTD_createCCtx())) {
		ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, LEVEL);
		ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1);
	}
	if (encoder->zstd)
		size = ZSTD_compress2(encoder->zstd, data, room, bytes.text, bytes.length);
	/* With that much room, only memory can run out. */
	if (!size || ZSTD_isError(size)) {
		fputs("rdmatrace: out of memory\n", stderr);
		exit(2);
	}
	store_number(data - 8, size, 4);
	store_number(data - 4, bytes.length, 4);
	out->length += 8 + size;
}

/* Frees the body. */
static uint64_t add_section(struct encoder *encoder, enum section_id id, struct buf *body)
{
	struct buf *out = &encoder->out;
	size_t offset = out->length;

	encode_section_header(out, id, true, 0);

	size_t start = out->length;

	encode_chunk(encoder, buf_span(body));
	store_number(out->data + start - 8, out->length - start, 8);
	buf_free(body);
	return offset;
}

static uint64_t add_headers(struct encoder *encoder, const struct page_layout *layout)
{
	static const char entry[] = "# compressed entry header\n"
				    "\ttype_len    :    5 bits\n"
				    "\ttime_delta  :   27 bits\n"
				    "\tarray       :   32 bits\n\n"
				    "\tpadding     : type == 29\n"
				    "\ttime_extend : type == 30\n"
				    "\ttime_stamp : type == 31\n"
				    "\tdata max type_len  == 28\n";
	struct buf page = { 0 }, body = { 0 };

	buf_addf(&page,
		 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		 "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		 "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
		 layout->long_size, layout->data_offset, layout->size - layout->data_offset);
	add_string(&body, "header_page");
	add_sized(&body, buf_span(&page), 8);
	add_string(&body, "header_event");
	add_sized(&body, span_of(entry), 8);
	buf_free(&page);
	return add_section(encoder, SECTION_HEADERS, &body);
}

/* A system may be named more than once, so each run of formats makes a group. */
uint64_t encode_formats(struct encoder *encoder, const struct stored_format *formats, size_t count)
{
	struct buf body = { 0 };
	uint32_t groups = 0;

	encode_number(&body, 0, COUNT_SIZE);
	for (size_t at = 0, end = 0; at < count; groups++) {
		while (end < count && !strcmp(formats[end].system, formats[at].system))
			end++;
		add_string(&body, formats[at].system);
		encode_number(&body, end - at, COUNT_SIZE);
		for (; at < end; at++)
			add_sized(&body, span_of(formats[at].text), 8);
	}
	store_number(body.data, groups, COUNT_SIZE);
	return add_section(encoder, SECTION_FORMATS, &body);
}

uint64_t encode_table(struct encoder *encoder, enum trace_table table, struct span text)
{
	struct buf body = { 0 };

	add_sized(&body, text, table_sections[table].size_size);
	return add_section(encoder, table_sections[table].id, &body);
}

static size_t add_file_header(struct buf *out, const struct page_layout *layout)
{
	buf_adds(out, "\x17\x08\x44tracing");
	add_string(out, "7");
	encode_number(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 1);
	encode_number(out, layout->long_size, 1);
	encode_number(out, layout->size, 4);
	add_string(out, "zstd");
	add_string(out, ZSTD_versionString());
	encode_number(out, 0, 8); /* the offset of the options */
	return out->length;
}

void encode_start(struct encoder *encoder, struct dat_contents *contents)
{
	struct buf strings = { 0 }, no_formats = { 0 };

	add_file_header(&encoder->out, contents->layout);
	add_string(&strings, SIGNATURE);
	add_section(encoder, SECTION_STRINGS, &strings);
	contents->sections[SECTION_HEADERS] = add_headers(encoder, contents->layout);
	encode_number(&no_formats, 0, COUNT_SIZE);
	contents->sections[SECTION_FTRACE_FORMATS] =
		add_section(encoder, SECTION_FTRACE_FORMATS, &no_formats);
}

bool encode_has_signed(const struct dat_index *index)
{
	struct cursor strings = section_open(&index->file, index->first, SECTION_STRINGS);
	bool is_signed = index->version == 7 && span_is(cursor_string(&strings), SIGNATURE);

	cursor_free(&strings);
	return is_signed;
}

static void add_number_option(struct buf *out, unsigned id, uint64_t value, size_t size)
{
	encode_number(out, id, 2);
	encode_number(out, size, 4);
	encode_number(out, value, size);
}

PRINTF_LIKE(3, 4)
static void add_text_option(struct buf *out, enum option_id id, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	buf_addc(&text, '\0');
	encode_number(out, id, 2);
	add_sized(out, buf_span(&text), 4);
	buf_free(&text);
}

static void add_buffer_option(struct buf *out, const struct dat_contents *contents, uint64_t offset)
{
	struct buf body = { 0 };

	encode_number(&body, offset, 8);
	add_string(&body, "");
	add_string(&body, contents->clock);
	encode_number(&body, contents->layout->size, 4);
	encode_number(&body, contents->cpus.count, 4);
	offset += SECTION_HEADER_SIZE;
	for (size_t i = 0; i < contents->cpus.count; i++) {
		encode_number(&body, contents->cpus.items[i].cpu, 4);
		encode_number(&body, offset, 8);
		encode_number(&body, contents->cpus.items[i].size, 8);
		offset += COUNT_SIZE + contents->cpus.items[i].size;
	}
	encode_number(out, OPTION_BUFFER, 2);
	add_sized(out, buf_span(&body), 4);
	buf_free(&body);
}

static void add_options(struct buf *out, const struct dat_contents *contents, uint64_t pages_at)
{
	struct utsname host;

	for (unsigned id = 0; id < ARRAY_SIZE(contents->sections); id++)
		if (contents->sections[id])
			add_number_option(out, id, contents->sections[id], 8);
	add_number_option(out, OPTION_CPUCOUNT, contents->cpu_count, 4);
	add_text_option(out, OPTION_TRACECLOCK, "[%s]\n", contents->clock);
	if (!uname(&host))
		add_text_option(out, OPTION_UNAME, "%s %s %s %s", host.sysname, host.nodename,
				host.release, host.machine);
	for (size_t i = 0; i < contents->stats.count; i++) {
		const struct cpu_stats *stats = &contents->stats.items[i];

		add_text_option(out, OPTION_CPUSTAT,
				"CPU: %u\nentries: %" PRIu64 "\noverrun: %" PRIu64
				"\ncommit overrun: %" PRIu64 "\ndropped events: %" PRIu64
				"\nread events: %" PRIu64 "\n",
				stats->cpu, stats->unread, stats->overrun, stats->commit_overrun,
				stats->dropped, stats->read);
	}
	if (!contents->is_spool)
		add_buffer_option(out, contents, pages_at);
	add_number_option(out, OPTION_DONE, 0, 8);
}

void encode_index(struct encoder *encoder, const struct dat_contents *contents)
{
	struct buf *out = &encoder->out, trial = { 0 };
	uint64_t size = 0;

	store_number(out->data + add_file_header(&trial, contents->layout) - 8, out->length, 8);
	/* The options point past themselves, so they are measured first. */
	trial.length = 0;
	add_options(&trial, contents, 0);
	encode_section_header(out, SECTION_OPTIONS, false, trial.length);
	add_options(out, contents, out->length + trial.length);
	buf_free(&trial);
	for (size_t i = 0; i < contents->cpus.count; i++)
		size += COUNT_SIZE + contents->cpus.items[i].size;
	encode_section_header(out, contents->is_spool ? SECTION_SPOOL : SECTION_BUFFER,
			      !contents->is_spool, size);
}

void encoder_free(struct encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	buf_free(&encoder->out);
}
