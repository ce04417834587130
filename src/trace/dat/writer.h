/*
 * Writes a version 7 trace.dat. That format cannot be appended to, so all goes to a spool first,
 * which rdmatrace can read at any moment, and is put in order at the end.
 */
#pragma once

#include "trace/dat/index.h"
#include "trace/dat/page_builder.h"

struct dat_writer;

/* Leaves what is at `path` alone. The layout must have a size; `clock` must outlive the writer. */
struct dat_writer *dat_writer_open(const char *path, const struct page_layout *layout,
				   const char *clock, struct error *error);

/* The path, or the name that was taken instead because another recorder has it; see target.h. */
const char *dat_writer_path(const struct dat_writer *writer);

/* What is at the path is to stay, and this recording to take another name. */
void dat_writer_spare_occupant(struct dat_writer *writer);

/* Whether the path is a pipe or a device, which gets nothing before the end. */
bool dat_writer_is_stream(const struct dat_writer *writer);

/* These may come in any order. A failure is kept for the next call that can return one. */
struct page_sink *dat_writer_pages(struct dat_writer *writer);
void dat_writer_add_format(struct dat_writer *writer, const char *system, const char *text);
/* Whole lines, as the kernel has them. A later name for a task replaces the earlier one. */
void dat_writer_add_lines(struct dat_writer *writer, enum trace_table table, struct span lines);
/* Once for each CPU, at the end. */
void dat_writer_add_stats(struct dat_writer *writer, const struct cpu_stats *stats);

/* Saves all so far. Every event before `complete_until` must have been given. */
int dat_writer_flush(struct dat_writer *writer, uint64_t complete_until, struct error *error);

/* The same, and a copy of the spool will read as a snapshot rather than as cut short. */
int dat_writer_snapshot(struct dat_writer *writer, uint64_t complete_until, struct error *error);

/* Puts the spool at the path, so that a crash leaves it there. For when the start has succeeded. */
int dat_writer_publish(struct dat_writer *writer, struct error *error);

/* Puts the finished file at the path. If that fails, a published spool stays. */
int dat_writer_finish(struct dat_writer *writer, struct error *error);

/* Of the spool, or of the file once that is finished. */
uint64_t dat_writer_size(const struct dat_writer *writer);

/* Forgets all that it was given, and keeps its place. The second starts the next file for it. */
void dat_writer_empty(struct dat_writer *writer);
int dat_writer_begin(struct dat_writer *writer, struct error *error);

/* Until this, no other recorder replaces the file. */
void dat_writer_free(struct dat_writer *writer);
