/* One event, from whichever kind of file, and the recording that it belongs to. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

enum { TRACE_MAX_CPUS = 8192 };

/* The name of a trace that was piped in. */
#define STANDARD_INPUT "standard input"

/* Tables that are large and seldom needed, as the text that the kernel gave. */
enum trace_table {
	TABLE_TASKS,   /* saved_cmdlines */
	TABLE_SYMBOLS, /* kallsyms */
	TABLE_STRINGS, /* printk_formats */
};

struct event_type;

struct enum_value {
	const char *name;
	int64_t value;
};

/* What is known of one recording. It outlives its events. Counts are final at the end. */
struct trace {
	const char *name;   /* the path, or "standard input" */
	const char *format; /* for people: "trace.dat v7, zstd", "text" */
	unsigned index;	    /* its place among the inputs */
	uint64_t shift;	    /* from its clock to the one that all inputs share */
	int64_t nudge;	    /* what messages between hosts have shown that the shift lacks */
	bool swapped;	    /* its byte order is not ours */
	unsigned long_size;
	unsigned page_size; /* of the traced kernel; 0 if the file does not say */
	unsigned cpu_count;
	char clock[32];	    /* empty if the file does not say */
	char kernel[128];   /* the release; likewise */
	const char *host;   /* NULL unless an event in it has said */
	bool is_unreadable; /* it stands in for a file; `damage` has the error */
	bool is_log; /* a program's output or dmesg: its events are lines, in no sure order */
	bool is_one_of_several;
	bool is_untimed;  /* text with no timestamps: its times only give the order */
	bool unaccounted; /* text with no entry count: it may stop inside a gap */

	uint64_t events; /* all of them, selected or not */
	uint64_t first_time;
	uint64_t last_time;
	uint64_t skipped_lines; /* text that is no event, header or loss marker */
	uint64_t first_skipped_line;
	VECTOR(char *) damage; /* where and how, a sentence each; see trace_damaged() */

	/* Appends a table to `out`; false if the file has none. May be NULL. */
	bool (*load_table)(struct trace *trace, enum trace_table table, struct buf *out);
	/* The value of an enum name that a print format left unresolved. May be NULL. */
	bool (*find_enum)(struct span name, int64_t *value);
	/* Tells an event with no columns from prose. May be NULL. */
	bool (*is_known_event)(struct span name);
	/* Whether a blank line after such an event is its own. May be NULL. */
	bool (*prints_blank_after)(const struct event_type *type);
	struct names *names; /* the tables once parsed; see names.h */
};

enum field_kind {
	FIELD_NUMBER,
	FIELD_POINTER,
	FIELD_STRING, /* char[]: ends at a NUL or at its size */
	FIELD_ARRAY,
};

enum field_place {
	FIELD_INLINE,	/* at `offset`; a size of 0 runs to the end of the record */
	FIELD_DATA_LOC, /* `offset` holds length << 16 | offset in the record */
	FIELD_REL_LOC,	/* the same, counted from the end of that word */
};

struct field {
	char *name;
	char *c_type;
	enum field_kind kind;
	enum field_place place;
	uint32_t offset;
	uint32_t size;
	uint32_t element_size; /* of an array */
	bool is_signed;
	bool is_common;
};

struct event_type {
	struct trace *trace;
	char *system; /* NULL where text does not name it */
	char *name;
	bool is_text; /* then it has no id, fields or print format */
	uint32_t id;
	VECTOR(struct field) fields;
	char *print_format;

	void *binding;		       /* belongs to whoever selected the type */
	const struct decoder *decoder; /* likewise; with one, a conveyor unpacks text ahead */
	struct print_program *program; /* the print format, compiled at first use */
	void (*free_program)(struct print_program *program);
};

/* Where the parts of a text event lie in its line. A part that is missing has length 0. */
struct line_parts {
	uint16_t task_at, task_length;
	uint16_t flags_at, flags_length;
	uint16_t payload_at; /* it runs to the end of the line */
	bool unterminated;   /* the input ends here with no newline, perhaps inside a number */
};

/* Good until its source is asked for the next. A copy of this and of `data` lasts. */
struct event {
	uint64_t time; /* nanoseconds */
	struct event_type *type;
	const uint8_t *data; /* the record, from its common fields on; or the line */
	uint32_t size;
	int32_t pid; /* -1 if unknown */
	union {
		int32_t cpu;   /* likewise */
		uint32_t line; /* in a log, which has no CPUs */
	};
	struct line_parts parts;
};

enum gap_cause {
	GAP_OVERWRITTEN, /* the oldest events gave way: this CPU's data starts late */
	GAP_DROPPED,	 /* the reader fell behind, or the buffer was full */
	GAP_DAMAGED,	 /* the file is cut off or corrupt */
	GAP_EXCERPT,	 /* someone left lines out */
	GAP_UNREADABLE,	 /* an event is there, but its fields are not understood */
	GAP_POSSIBLE,	 /* the text ends, and a marker for this CPU might have followed */
	GAP_END_MISSING, /* the text stops short of the count in its header */
	GAP_UNFINISHED,	 /* the recorder was killed */
	GAP_SNAPSHOT,	 /* the recorder had not got that far: nothing is lost */
	GAP_NO_BUFFER,	 /* a traced thread could not be given one */
	GAP_MODULE,	 /* a module came or went: events may be missing, or none */
};

/*
 * A stretch in which events are missing. Binary readers announce it before any event that is
 * later than its start. Text only reveals it at its end.
 */
struct gap {
	struct trace *trace;
	enum gap_cause cause;
	int32_t cpu;	/* -1 for all */
	uint64_t start; /* 0: since before the recording */
	uint64_t end;	/* UINT64_MAX: for good */
	uint64_t count; /* 0 if unknown */
};

/* One word, as JSON has it. */
const char *gap_cause_name(enum gap_cause cause);

/* Notes damage that reading got past. Only the first few are kept. */
void trace_damaged(struct trace *trace, const char *format, ...) PRINTF_LIKE(2, 3);

/* Frees what the trace holds, not the struct. */
void trace_release(struct trace *trace);
