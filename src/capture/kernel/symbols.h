/* The few kernel symbols that a recording's events print, out of the kernel's hundred thousand. */
#pragma once

#include "base/map.h"
#include "trace/dat/page.h"

/* Zeroed is ready. */
struct symbols {
	struct buf lines; /* as in kallsyms; it only grows */
	struct map places_by_id;
	struct map addresses; /* noted since a module last went */
	struct map listed;    /* the addresses in `lines` */
	VECTOR(uint64_t) unresolved;
	struct trace kernel;  /* holds its whole table, once that is needed */
	bool is_table_behind; /* a module has come since */
};

/* Notes which of an event's fields are printed as symbols. */
void symbols_add_format(struct symbols *symbols, const char *format, unsigned long_size);
void symbols_note_record(struct symbols *symbols, const struct page_record *record);

/* Adds lines for the addresses noted since, and for each one's successor, which gives its size. */
void symbols_resolve(struct symbols *symbols);

/* Modules have come, and with `some_went` their addresses may now be another's. */
void symbols_follow_modules(struct symbols *symbols, bool some_went);
void symbols_free(struct symbols *symbols);

/* 0 if there is no such symbol, or its address is hidden. */
uint64_t symbols_address_of(struct symbols *symbols, const char *name);

/* For trace->load_table. Gives TABLE_SYMBOLS of the running kernel. */
bool symbols_load_table(struct trace *trace, enum trace_table table, struct buf *out);
