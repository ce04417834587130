/*
 * Slices on one thread must nest, and lives overlap. So each track is a process, whose threads are
 * lanes that hold one life at a time. Times are whole microseconds, which add up exactly.
 */
#include "view/timeline/perfetto.h"

#include "view/json_parts.h"
#include "view/lives/columns.h"
#include "view/lives/track.h"
#include "view/text.h"

struct lane {
	uint64_t busy_until;
	uint32_t id;
};

struct track {
	uint32_t id;
	uint32_t ends_lane;	   /* for what flows point at; 0 until it is needed */
	VECTOR(struct lane) lanes; /* by busy_until */
};

struct spot {
	uint32_t process, thread;
};

static uint64_t microseconds(const struct perfetto *perfetto, uint64_t time)
{
	time = min_u64(max_u64(time, perfetto->window.start), perfetto->window.end);
	return job_time(perfetto->trace, time) / NS_PER_US;
}

static bool in_window(const struct perfetto *perfetto, struct stretch time)
{
	return time.start <= perfetto->window.end && time.end >= perfetto->window.start;
}

/* Leaves the object open. */
static struct json *begin_event(struct perfetto *perfetto, const char *type, const char *category,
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
	json_uint(json, "ts", microseconds(perfetto, time));
	return json;
}

static struct json *begin_slice(struct perfetto *perfetto, const char *category, const char *name,
				struct spot spot, struct stretch time)
{
	struct json *json = begin_event(perfetto, "X", category, name, spot, time.start);

	json_uint(json, "dur",
		  microseconds(perfetto, time.end) - microseconds(perfetto, time.start));
	return json;
}

static void write_name(struct perfetto *perfetto, struct spot spot, const char *name)
{
	struct json *json =
		begin_event(perfetto, "M", "__metadata",
			    spot.thread == spot.process ? "process_name" : "thread_name", spot, 0);

	json_object(json, "args");
	json_string(json, "name", name);
	json_object_end(json);
	json_object_end(json);
}

static struct track *find_track(struct perfetto *perfetto, const char *name)
{
	uint64_t hash = hash_text(name);
	struct track *track = map_get(&perfetto->tracks, hash, 0);

	if (!track) {
		track = xcalloc(1, sizeof(*track));
		track->id = ++perfetto->last_id;
		map_put(&perfetto->tracks, hash, 0, track);
		write_name(perfetto, (struct spot){ track->id, track->id }, name);
	}
	return track;
}

/* The lane that became free last before the start, which keeps lanes few. */
static struct spot take_lane(struct perfetto *perfetto, struct track *track, struct stretch time)
{
	struct lane lane = { microseconds(perfetto, time.end) + 1, 0 };
	size_t at = 0;

	for (size_t end = track->lanes.count; at < end;) {
		size_t middle = (at + end) / 2;

		if (track->lanes.items[middle].busy_until <= microseconds(perfetto, time.start))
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
		write_name(perfetto, (struct spot){ track->id, lane.id }, "lane");
	}
	/* Lives come nearly in the order of their ends; one that is early holds its lane a little
	 * longer. */
	if (track->lanes.count)
		lane.busy_until = max_u64(lane.busy_until,
					  track->lanes.items[track->lanes.count - 1].busy_until);
	*vector_push(&track->lanes) = lane;
	return (struct spot){ track->id, lane.id };
}

/* A flow needs a slice at each end, so the end gets one of no length. */
static void write_flow(struct perfetto *perfetto, struct track *track, struct spot from,
		       struct stretch time, const char *name)
{
	if (time.start < perfetto->window.start || time.end > perfetto->window.end)
		return;
	if (!track->ends_lane) {
		track->ends_lane = ++perfetto->last_id;
		write_name(perfetto, (struct spot){ track->id, track->ends_lane }, name);
	}

	struct spot to = { track->id, track->ends_lane };
	struct json *json =
		begin_slice(perfetto, "end", name, to, (struct stretch){ time.end, time.end });

	json_object_end(json);
	begin_event(perfetto, "s", "flow", name, from, time.start);
	json_uint(json, "id", ++perfetto->flows);
	json_object_end(json);
	begin_event(perfetto, "f", "flow", name, to, time.end);
	json_uint(json, "id", perfetto->flows);
	json_string(json, "bp", "e");
	json_object_end(json);
}

static void write_life_slice(struct perfetto *perfetto, const struct life *life, struct spot spot)
{
	struct column_set set;
	struct cell cells[MAX_COLUMNS];

	perfetto->name.length = 0;
	object_describe(&perfetto->name, &life->object);

	struct json *json = begin_slice(perfetto, life->kind->name, buf_string(&perfetto->name),
					spot, life_extent(life));

	column_set_init(&set, life->kind);
	life_cells(life, analysis_intern(&perfetto->job->analysis, life_task_name(life)), cells);
	json_object(json, "args");
	for (size_t i = 0; i < set.count; i++)
		if (cells[i].known)
			cell_json(json, &set.columns[i], &cells[i]);
	json_object_end(json);
	json_object_end(json);
	perfetto->slices++;
}

static void take_life(void *context, const struct life *life)
{
	struct perfetto *perfetto = context;
	struct stretch extent = life_extent(life);
	struct bar bar;

	if (!life->kind->phases || !in_window(perfetto, extent) ||
	    !(life->start_seen || perfetto->with_partial))
		return;
	perfetto->trace = life->object.trace;
	perfetto->name.length = 0;
	life_track_name(&perfetto->name, life, perfetto->job->analysis.has_several_recordings);

	struct track *track = find_track(perfetto, buf_string(&perfetto->name));
	struct spot spot = take_lane(perfetto, track, extent);

	life_draw(life, &bar);
	write_life_slice(perfetto, life, spot);
	for (size_t i = 0; bar.count > 1 && i < bar.count; i++) {
		const struct phase *phase = &bar.phases[i];

		if (microseconds(perfetto, phase->time.start) <
		    microseconds(perfetto, phase->time.end))
			json_object_end(begin_slice(perfetto, "phase", phase->kind->name, spot,
						    phase->time));
	}
	if (bar.arrow)
		write_flow(perfetto, track, spot, bar.arrow_time, bar.arrow);
}

static void take_gap(void *context, const struct gap *gap)
{
	struct perfetto *perfetto = context;
	struct stretch time = { max_u64(gap->start, gap->trace->first_time), gap->end };

	perfetto->trace = gap->trace;
	time.end = max_u64(time.start, time.end == UINT64_MAX ? gap->trace->last_time : time.end);
	if (!in_window(perfetto, time))
		return;

	struct spot spot = take_lane(perfetto, find_track(perfetto, "Lost events"), time);

	json_object_end(begin_slice(perfetto, "loss", gap_cause_name(gap->cause), spot, time));
}

static void write_counter(struct perfetto *perfetto, enum model_id which, uint64_t time)
{
	perfetto->name.length = 0;
	buf_adds(&perfetto->name, "Totals");
	if (perfetto->job->analysis.has_several_recordings)
		buf_addf(&perfetto->name, " in %s", perfetto->trace->name);

	uint32_t id = find_track(perfetto, buf_string(&perfetto->name))->id;
	struct json *json = begin_event(perfetto, "C", "counter", models[which]->gauge->name,
					(struct spot){ id, id }, time);

	json_object(json, "args");
	json_uint(json, "bytes", perfetto->levels[which]);
	json_object_end(json);
	json_object_end(json);
}

static void take_levels(void *context, const struct origin *origin)
{
	struct perfetto *perfetto = context;
	uint64_t time = origin->now;
	bool inside = in_window(perfetto, (struct stretch){ time, time });

	if (perfetto->levels_of != origin->trace) {
		memset(perfetto->levels, 0, sizeof(perfetto->levels));
		perfetto->has_levels = false;
	}
	perfetto->trace = perfetto->levels_of = origin->trace;
	for_each_model(id) {
		/* What was already held when the window opened. */
		if (!perfetto->has_levels && time >= perfetto->window.start && perfetto->levels[id])
			write_counter(perfetto, id, perfetto->window.start);

		bool changed = origin->levels[id].now != perfetto->levels[id];

		perfetto->levels[id] = origin->levels[id].now;
		if (changed && inside)
			write_counter(perfetto, id, time);
	}
	perfetto->has_levels |= time >= perfetto->window.start;
}

struct observer perfetto_observer(struct perfetto *perfetto)
{
	return (struct observer){
		.life = take_life, .gap = take_gap, .event_done = take_levels, .context = perfetto
	};
}

void perfetto_begin(struct perfetto *perfetto)
{
	perfetto->json = (struct json){ .out = &perfetto->out->buf };
	json_object(&perfetto->json, NULL);
	json_string(&perfetto->json, "displayTimeUnit", "ms");
	json_array(&perfetto->json, "traceEvents");
}

void perfetto_end(struct perfetto *perfetto)
{
	const struct findings *findings = &perfetto->job->findings;

	for (size_t i = 0; i < findings->list.count; i++) {
		const struct finding *finding = &findings->list.items[i];

		/* One with no evidence is about the whole trace. */
		if (finding->evidence.count &&
		    !in_window(perfetto, (struct stretch){ finding->time, finding->time }))
			continue;
		perfetto->trace = finding->trace;

		uint32_t id = find_track(perfetto, "Findings")->id;
		struct json *json =
			begin_event(perfetto, "i", "finding", rule_texts[finding->rule].name,
				    (struct spot){ id, id }, finding->time);

		json_string(json, "s", "p");
		json_object(json, "args");
		json_string(json, "level", level_name(finding->level));
		json_uint(json, "count", finding->count);
		json_string(json, "message", finding->message);
		json_string(json, "advice", finding->advice);
		json_object_parts(json, &finding->objects[0]);
		json_object_end(json);
		json_object_end(json);
	}
	json_array_end(&perfetto->json);
	json_object_end(&perfetto->json);
	buf_addc(&perfetto->out->buf, '\n');
}

static void free_track(void *track)
{
	free(((struct track *)track)->lanes.items);
	free(track);
}

void perfetto_free(struct perfetto *perfetto)
{
	map_free(&perfetto->tracks, free_track);
	buf_free(&perfetto->name);
}
