/* The events of the system "rdmatrace" that only `run` writes. Each fills an empty buffer. */
#pragma once

#include "base/launcher.h"
#include "capture/host/process_end.h"
#include "capture/program/frames.h"
#include "mlx5/summary.h"
#include "trace/dat/writer.h"

void run_facts_add_formats(struct dat_writer *writer);

void pack_exit(struct buf *record, int32_t pid, enum process_end how);
void pack_frame(struct buf *record, uint64_t stack, int32_t depth, const struct named_frame *frame);
void pack_overflow(struct buf *record, uint64_t lost_so_far);

struct pulse_summary {
	SCHEMA_MEMBERS(rdmatrace_pulse)
};

void pack_traffic(struct buf *record, const struct traffic_summary *values);
void pack_latency(struct buf *record, const struct latency_summary *values);
void pack_ring(struct buf *record, const struct ring_summary *values);
void pack_ring_request(struct buf *record, const struct ring_request_summary *values);
void pack_pulse(struct buf *record, const struct pulse_summary *values);
void pack_rank(struct buf *record, int32_t pid, const struct placement *place);
void pack_signal(struct buf *record, int32_t pid, int signal, uint64_t sent);
