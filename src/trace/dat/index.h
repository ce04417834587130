/* Everything that a trace.dat says about itself: where its parts lie, and how to read them. */
#pragma once

#include "trace/dat/clock.h"
#include "trace/dat/file.h"
#include "trace/dat/page.h"
#include "trace/dat/types.h"

/* Where the pages of one CPU in one buffer lie. */
struct extent {
	uint32_t buffer;
	uint32_t cpu;
	uint32_t page_size;
	bool is_compressed;
	uint64_t start; /* of its first page or chunk */
	uint64_t end;	/* past the end of the file, if that is cut off */
	/* In a spool, other things lie between the chunks. These are their offsets. */
	const uint64_t *chunks;
	size_t chunk_count;
};

/* The kernel's counters for one CPU of one buffer. */
struct cpu_stats {
	uint32_t buffer;
	uint32_t cpu;
	uint64_t unread;
	uint64_t read;
	uint64_t overrun;
	uint64_t commit_overrun;
	uint64_t dropped;
};

/* A tracing instance. The top one comes first, and its name is "". */
struct dat_buffer {
	char *name;
	uint64_t offset; /* of its section, or in version 6 its table of CPUs; 0 if not known */
};

struct offsets {
	uint64_t *items;
	size_t count;
	size_t capacity;
};

/* The log of a recording that was not finished; see writer.h. */
struct spool {
	bool is_spool;
	bool is_broken;	  /* the log goes on, but cannot be followed */
	bool is_snapshot; /* or else its recorder will never finish it */
	uint64_t complete_until;
	uint64_t saved_as; /* the spool_identity() of the file at its last snapshot; 0 if none */
	VECTOR(struct offsets) cpus;		  /* of their chunks */
	struct offsets tables[TABLE_STRINGS + 1]; /* of their parts */
};

/* How each enum trace_table is stored. */
extern const struct table_section {
	enum section_id id;
	size_t size_size;
	const char *name;
} table_sections[TABLE_STRINGS + 1];

struct dat_index {
	struct trace *trace;
	struct type_table *types;
	struct dat_file file;
	unsigned version;
	struct page_layout layout;
	struct clock clock;
	char host[72];	/* that recorded it; empty if the file does not say */
	uint64_t first; /* the offset of the first section, in version 7 */
	uint64_t end;	/* of the last part that is known */

	/* By section id. In version 6 they point at the contents. 0 if there is none. */
	uint64_t sections[SECTION_LATENCY + 1];
	VECTOR(struct dat_buffer) buffers;
	VECTOR(struct extent) extents;
	VECTOR(struct cpu_stats) stats;
	VECTOR(int32_t) missing_cpus; /* damage took all their data; -1: we cannot tell which */

	struct spool spool;

	uint32_t stats_buffer; /* the one that the next CPUSTAT option is about */
	uint64_t options_size;
	bool has_clock_option;
	const char *refusal; /* a limit that the file goes past */
};

/* index.c. The caller sets `trace`, `types`, and the file's `fd` and `size`. */
int index_read(struct dat_index *index, struct error *error);
void index_free(struct dat_index *index);
bool index_load_table(struct dat_index *index, enum trace_table table, struct buf *out);

/* The rest is for the files that fill an index in. */
bool is_buffer_page_size(uint64_t size);
/* The size of a buffer's pages where no option gives it. */
uint32_t index_default_page_size(const struct dat_index *index);
/* Finds or adds a buffer, and gives its number. */
uint32_t index_buffer(struct dat_index *index, struct span name);
void index_add_extent(struct dat_index *index, struct extent extent);
void index_add_missing(struct dat_index *index, int32_t cpu);
static inline void index_reaches(struct dat_index *index, uint64_t end)
{
	index->end = max_u64(index->end, end);
}
/* Notes that `part`, at `offset`, cannot be read. */
void index_damaged(struct dat_index *index, const char *part, uint64_t offset);
/* Each reads a part that both versions have. False if it is damaged. */
bool index_read_headers(struct dat_index *index, struct cursor *cursor);
bool index_read_ftrace_formats(struct dat_index *index, struct cursor *cursor);
bool index_read_formats(struct dat_index *index, struct cursor *cursor);

/* options.c. Reads a list of options. `*next` is where version 7 has more of them, or 0. */
bool options_read(struct dat_index *index, struct cursor *cursor, uint64_t *next);
/* The counters in the text of a CPU's stats file. */
struct cpu_stats cpu_stats_parse(const char *text);
/* From a name, or from the list in tracefs's trace_clock. */
void options_set_clock(struct dat_index *index, struct span text);

/* v6.c and v7.c. The cursor stands after the page size. */
void v6_read(struct dat_index *index, struct cursor *cursor);
int v7_read(struct dat_index *index, struct cursor *cursor, struct error *error);

/* spool.c. Reads the log that starts at `offset`. */
void spool_read(struct dat_index *index, uint64_t offset);
/* Tells a file from its copies. Never 0. */
uint64_t spool_identity(int fd);
void spool_free(struct spool *spool);

/* recover.c. Finds the CPUs in a section that no option describes. False if it has none. */
bool recover_buffer(struct dat_index *index, uint64_t offset, const struct section *section);
/* Marks as missing whatever a lost part of the index may have described. */
void recover_mark_missing(struct dat_index *index);
