/*
 * Where a slice goes. Slices on one thread must nest, and lives overlap. So a track has lanes,
 * which are threads that hold one life at a time. A group of tracks is a process: a rank, or
 * else one track with its connections. Times are whole microseconds, which add up exactly.
 */
#pragma once

#include "view/timeline/perfetto.h"

struct spot {
	uint32_t process, thread;
};

struct track;

/* Within the window, and on the job's clock. */
uint64_t trace_event_time(const struct perfetto *perfetto, uint64_t time);

/* Both leave the object open. */
struct json *trace_event_begin(struct perfetto *perfetto, const char *type, const char *category,
			       const char *name, struct spot spot, uint64_t time);
struct json *trace_slice_begin(struct perfetto *perfetto, const char *category, const char *name,
			       struct spot spot, struct stretch time);

/* Each gives the group's own thread, for marks and counters. */
struct spot group_named(struct perfetto *perfetto, const char *name);
struct spot group_of_rank(struct perfetto *perfetto, const struct trace *trace, uint32_t rank);

struct track *track_in(struct perfetto *perfetto, struct spot group, const char *name);
struct spot track_take_lane(struct perfetto *perfetto, struct track *track, struct stretch time);

/* For what arrows point at. */
struct spot track_ends_lane(struct perfetto *perfetto, struct track *track, const char *name);
void tracks_free(struct perfetto *perfetto);
