/* What the tracepoint macros and their runtime say to each other. Not for direct use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RDMATRACE_EXTERN extern "C"
#else
#define RDMATRACE_EXTERN extern
#endif

/* Each program and library has a copy of the runtime to itself. */
#define RDMATRACE_LOCAL RDMATRACE_EXTERN __attribute__((visibility("hidden")))

/* With its strings, a record fits in a page of the trace. */
#define RDMATRACE_MAX_RECORD 4000U

struct rdmatrace_common {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t pid;
};

/* A list of these ends with a NULL name. */
struct rdmatrace_field {
	const char *type, *name;
	uint32_t offset, size;
	uint32_t count; /* of an array, else 0 */
	uint32_t is_signed;
};

struct rdmatrace_print {
	const char *format;
	const char *arguments; /* as source text, each followed by a comma */
};

struct rdmatrace_event {
	const char *system, *name;
	const struct rdmatrace_field *(*fields)(void);
	const struct rdmatrace_print *print;
	/* Both get the event's number. Another module's definition may interpose the second. */
	uint32_t *id, *enabled;
};

struct rdmatrace_symbol {
	unsigned long long value;
	const char *name;
};

enum rdmatrace_constant_kind { RDMATRACE_ENUM, RDMATRACE_NUMBER, RDMATRACE_TABLE };

/* What the compiler made of a piece of a print format, which no reader of the trace could know. */
struct rdmatrace_constant {
	const char *system, *text;
	const struct rdmatrace_symbol *symbols;
	uint32_t count, kind;
};

/* Room for a record, which must then be committed; or NULL, and the event counts as lost. */
RDMATRACE_LOCAL void *rdmatrace_reserve(size_t size);
RDMATRACE_LOCAL void rdmatrace_commit(void *record, uint32_t id);

/* Both add to the record's `*size`, and give the offset and length as a __data_loc word. */
RDMATRACE_LOCAL uint32_t rdmatrace_place_string(size_t *size, const char *text);
RDMATRACE_LOCAL uint32_t rdmatrace_place_array(size_t *size, size_t count, size_t item_size);
RDMATRACE_LOCAL void rdmatrace_copy_string(void *record, uint32_t place, const char *text);

/* getpid(), without the system call while a trace is being made. */
RDMATRACE_LOCAL int rdmatrace_pid(void);
