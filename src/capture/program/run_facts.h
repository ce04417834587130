/* The events of the system "rdmatrace" that only `run` writes. Each fills an empty buffer. */
#pragma once

#include "capture/host/process_end.h"
#include "capture/program/frames.h"
#include "trace/dat/writer.h"

void run_facts_add_formats(struct dat_writer *writer);

void pack_exit(struct buf *record, int32_t pid, enum process_end how);
void pack_frame(struct buf *record, uint64_t stack, int32_t depth, const struct named_frame *frame);
void pack_overflow(struct buf *record, uint64_t lost_so_far);
