/* What a trace.dat may ask of us. Each limit is far above real use; trace-dat.md lists them.
 */
#pragma once

enum {
	DAT_MAX_BUFFERS = 256,	 /* the top instance and the named ones */
	DAT_MAX_STREAMS = 32768, /* CPUs with data, over all buffers; see also TRACE_MAX_CPUS */
	DAT_MAX_FORMATS = 65536, /* a record holds its id in 16 bits */
	DAT_MAX_FORMAT_SIZE = 1 << 20,
	DAT_MAX_NAME = 4096,
	DAT_MAX_SECTIONS = 4096,
	DAT_MAX_SECTION_SIZE = 128 << 20, /* of metadata, once decompressed; also of all formats */
	DAT_MAX_OPTIONS_SIZE = 64 << 20,  /* over all options sections */
	DAT_MIN_PAGE_SIZE = 256,
	DAT_MAX_PAGE_SIZE = 8 << 20,
	DAT_MAX_PAGE_SET = 256 << 20, /* one page of each stream */
	DAT_MAX_CHUNK_PAGES = 256,
	DAT_MAX_CHUNK_SIZE = 96 << 20, /* once decompressed */
	DAT_MAX_BAD_CHUNKS = 256,      /* in one stream, before the rest of it is given up */
};
