#include "view/timeline/tracks.h"

struct lane {
	uint64_t busy_until;
	uint32_t id;
};

struct track {
	uint32_t group;
	char *name;		   /* of its lanes */
	uint32_t ends_lane;	   /* 0 until it is needed */
	VECTOR(struct lane) lanes; /* by busy_until */
};

uint64_t trace_event_time(const struct perfetto *perfetto, uint64_t time)
{
	time = min_u64(max_u64(time, perfetto->window.start), perfetto->window.end);
	return job_time(perfetto->trace, time) / NS_PER_US;
}

struct json *trace_event_begin(struct perfetto *perfetto, const char *type, const char *category,
			       const char *name, struct spot spot, uint64_t time)
{
	struct json *json = &perfetto->json;

	output_trickle(perfetto->out);
	buf_addc(json->out, '\n');
	json_object(json, NULL);
	json_string(json, "ph", type);
	json_string(json, "cat", category);
	json_string(json, "name", name);
	json_uint(json, "pid", spot.process);
	json_uint(json, "tid", spot.thread);
	json_uint(json, "ts", trace_event_time(perfetto, time));
	return json;
}

struct json *trace_slice_begin(struct perfetto *perfetto, const char *category, const char *name,
			       struct spot spot, struct stretch time)
{
	struct json *json = trace_event_begin(perfetto, "X", category, name, spot, time.start);

	json_uint(json, "dur",
		  trace_event_time(perfetto, time.end) - trace_event_time(perfetto, time.start));
	return json;
}

static void write_name(struct perfetto *perfetto, struct spot spot, const char *name)
{
	struct json *json = trace_event_begin(
		perfetto, "M", "__metadata",
		spot.thread == spot.process ? "process_name" : "thread_name", spot, 0);

	json_object(json, "args");
	json_string(json, "name", name);
	json_object_end(json);
	json_object_end(json);
}

static struct spot add_group(struct perfetto *perfetto, uint64_t a, uint64_t b, const char *name)
{
	struct spot *group = xcalloc(1, sizeof(*group));

	group->process = group->thread = ++perfetto->last_id;
	map_put(&perfetto->groups, a, b, group);
	write_name(perfetto, *group, name);
	return *group;
}

struct spot group_named(struct perfetto *perfetto, const char *name)
{
	const struct spot *group = map_get(&perfetto->groups, hash_text(name), 0);

	return group ? *group : add_group(perfetto, hash_text(name), 0, name);
}

struct spot group_of_rank(struct perfetto *perfetto, const struct trace *trace, uint32_t rank)
{
	const struct spot *group = map_get(&perfetto->groups, rank, trace->index + 1);
	const struct rank_place *place = &perfetto->job->origins.items[trace->index]->program.place;
	struct buf name = { 0 };

	if (group)
		return *group;
	buf_addf(&name, "Rank %u%s%s", rank, trace->host ? " on " : "",
		 trace->host ? trace->host : "");
	if (place->name)
		buf_addf(&name, ", job %s", place->name);

	struct spot spot = add_group(perfetto, rank, trace->index + 1, buf_string(&name));
	struct json *json =
		trace_event_begin(perfetto, "M", "__metadata", "process_sort_index", spot, 0);

	json_object(json, "args");
	json_uint(json, "sort_index", rank);
	json_object_end(json);
	json_object_end(json);
	buf_free(&name);
	return spot;
}

struct track *track_in(struct perfetto *perfetto, struct spot group, const char *name)
{
	struct track *track = map_get(&perfetto->tracks, hash_text(name), group.process);

	if (!track) {
		track = xcalloc(1, sizeof(*track));
		*track = (struct track){ .group = group.process, .name = xstrdup(name) };
		map_put(&perfetto->tracks, hash_text(name), group.process, track);
	}
	return track;
}

/* The lane that became free last before the start, which keeps lanes few. */
struct spot track_take_lane(struct perfetto *perfetto, struct track *track, struct stretch time)
{
	struct lane lane = { trace_event_time(perfetto, time.end) + 1, 0 };
	size_t at = 0;

	for (size_t end = track->lanes.count; at < end;) {
		size_t middle = (at + end) / 2;

		if (track->lanes.items[middle].busy_until <= trace_event_time(perfetto, time.start))
			at = middle + 1;
		else
			end = middle;
	}
	if (at) {
		lane.id = track->lanes.items[at - 1].id;
		memmove(&track->lanes.items[at - 1], &track->lanes.items[at],
			(track->lanes.count-- - at) * sizeof(lane));
	} else {
		lane.id = ++perfetto->last_id;
		write_name(perfetto, (struct spot){ track->group, lane.id }, track->name);
	}
	/* Lives come nearly in the order of their ends; one that is early holds its lane a little
	 * longer. */
	if (track->lanes.count)
		lane.busy_until = max_u64(lane.busy_until,
					  track->lanes.items[track->lanes.count - 1].busy_until);
	*vector_push(&track->lanes) = lane;
	return (struct spot){ track->group, lane.id };
}

struct spot track_ends_lane(struct perfetto *perfetto, struct track *track, const char *name)
{
	if (!track->ends_lane) {
		track->ends_lane = ++perfetto->last_id;
		write_name(perfetto, (struct spot){ track->group, track->ends_lane }, name);
	}
	return (struct spot){ track->group, track->ends_lane };
}

static void free_track(void *value)
{
	struct track *track = value;

	free(track->name);
	free(track->lanes.items);
	free(track);
}

void tracks_free(struct perfetto *perfetto)
{
	map_free(&perfetto->groups, free);
	map_free(&perfetto->tracks, free_track);
}
