#include "view/timeline/perfetto.h"

#include "job/atlas.h"
#include "view/json_parts.h"
#include "view/lives/columns.h"
#include "view/lives/track.h"
#include "view/text.h"
#include "view/timeline/tracks.h"

/* Past this, connections share lanes again, since a server's clients bring ever new ports. */
enum { MAX_OWN_TRACKS = 100000 };

static bool in_window(const struct perfetto *perfetto, struct stretch time)
{
	return time.start <= perfetto->window.end && time.end >= perfetto->window.start;
}

/* A flow needs a slice at each end, so the end gets one of no length. */
static void write_flow(struct perfetto *perfetto, struct track *track, struct spot from,
		       struct stretch time, const char *name)
{
	if (time.start < perfetto->window.start || time.end > perfetto->window.end)
		return;

	struct spot to = track_ends_lane(perfetto, track, name);
	struct json *json = trace_slice_begin(perfetto, "end", name, to,
					      (struct stretch){ time.end, time.end });

	json_object_end(json);
	trace_event_begin(perfetto, "s", "flow", name, from, time.start);
	json_uint(json, "id", ++perfetto->flows);
	json_object_end(json);
	trace_event_begin(perfetto, "f", "flow", name, to, time.end);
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

	struct json *json = trace_slice_begin(perfetto, life->kind->name,
					      buf_string(&perfetto->name), spot, life_extent(life));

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

static struct track *track_of(struct perfetto *perfetto, const struct life *life)
{
	bool has_rank = life->object.has & HAS_RANK;
	struct buf *name = &perfetto->name;
	struct spot group;

	name->length = 0;
	if (has_rank) {
		group = group_of_rank(perfetto, life->object.trace, life->object.rank);
	} else {
		life_track_name(name, life, perfetto->job->analysis.has_several_recordings);
		group = group_named(perfetto, buf_string(name));
		name->length = 0;
	}
	if (life->kind->name_lane && perfetto->tracks.count < MAX_OWN_TRACKS)
		life->kind->name_lane(life, name);
	if (!name->length && has_rank)
		life_kind_track_name(name, life);
	return track_in(perfetto, group, name->length ? buf_string(name) : "lane");
}

static void take_life(void *context, const struct life *life)
{
	struct perfetto *perfetto = context;
	struct stretch extent = life_extent(life);
	struct bar bar;

	if (!life->kind->phases || !in_window(perfetto, extent) ||
	    !(life->start_seen || life->kind->lists_unseen_start || perfetto->with_partial))
		return;
	perfetto->trace = life->object.trace;

	struct track *track = track_of(perfetto, life);
	struct spot spot = track_take_lane(perfetto, track, extent);

	life_draw(life, &bar);
	write_life_slice(perfetto, life, spot);
	for (size_t i = 0; bar.count > 1 && i < bar.count; i++) {
		const struct phase *phase = &bar.phases[i];

		if (trace_event_time(perfetto, phase->time.start) <
		    trace_event_time(perfetto, phase->time.end))
			json_object_end(trace_slice_begin(perfetto, "phase", phase->kind->name,
							  spot, phase->time));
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

	struct track *track = track_in(perfetto, group_named(perfetto, "Lost events"), "lane");
	struct spot spot = track_take_lane(perfetto, track, time);

	json_object_end(
		trace_slice_begin(perfetto, "loss", gap_cause_name(gap->cause), spot, time));
}

static struct spot group_of_totals(struct perfetto *perfetto)
{
	const struct origin *origin = perfetto->job->origins.items[perfetto->trace->index];

	if (origin->program.place.has_rank)
		return group_of_rank(perfetto, perfetto->trace, origin->program.place.rank);
	perfetto->name.length = 0;
	buf_adds(&perfetto->name, "Totals");
	if (perfetto->job->analysis.has_several_recordings)
		buf_addf(&perfetto->name, " in %s", perfetto->trace->name);
	return group_named(perfetto, buf_string(&perfetto->name));
}

static void write_counter(struct perfetto *perfetto, enum model_id which, uint64_t time)
{
	struct json *json = trace_event_begin(perfetto, "C", "counter", models[which]->gauge->name,
					      group_of_totals(perfetto), time);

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

/* Its last wait lies inside it. */
static void write_rank(struct perfetto *perfetto, const struct atlas_process *process)
{
	const struct object *object = &process->object;
	struct stretch wait = { max_u64(elapsed(process->last_wait, process->time.end),
					process->time.start),
				process->time.end };

	perfetto->trace = object->trace;

	struct spot group = group_of_rank(perfetto, object->trace, object->rank);
	struct spot spot =
		track_take_lane(perfetto, track_in(perfetto, group, "process"), process->time);
	struct json *json =
		trace_slice_begin(perfetto, "process", process->ending, spot, process->time);

	json_object(json, "args");
	json_object_parts(json, object);
	json_uint(json, "requests", process->requests);
	json_uint(json, "bytes", process->bytes);
	json_object_end(json);
	json_object_end(json);
	if (process->last_wait && in_window(perfetto, wait))
		json_object_end(trace_slice_begin(perfetto, "phase", "no completion", spot, wait));
}

static void write_ranks(struct perfetto *perfetto)
{
	struct atlas atlas;

	atlas_make(&atlas, perfetto->job);
	for (size_t i = 0; i < atlas.processes.count; i++)
		if (atlas.processes.items[i].object.has & HAS_RANK &&
		    in_window(perfetto, atlas.processes.items[i].time))
			write_rank(perfetto, &atlas.processes.items[i]);
	atlas_free(&atlas);
}

/* For occurrences that took time, such as outages. */
static void write_episodes(struct perfetto *perfetto, const struct finding *finding)
{
	const char *rule = rule_texts[finding->rule].name;

	for (size_t i = 0; i < finding->episodes.count; i++) {
		const struct episode *episode = &finding->episodes.items[i];
		struct stretch time = episode_extent(episode);

		if (time.start == time.end || !in_window(perfetto, time))
			continue;
		perfetto->trace = episode->trace;

		struct track *track = track_in(perfetto, group_named(perfetto, "Findings"), rule);

		json_object_end(trace_slice_begin(perfetto, "episode", rule,
						  track_take_lane(perfetto, track, time), time));
	}
}

static void write_findings(struct perfetto *perfetto)
{
	const struct findings *findings = &perfetto->job->findings;

	for (size_t i = 0; i < findings->list.count; i++) {
		const struct finding *finding = &findings->list.items[i];

		write_episodes(perfetto, finding);
		/* One with no evidence is about the whole trace. */
		if (finding->evidence.count &&
		    !in_window(perfetto, (struct stretch){ finding->time, finding->time }))
			continue;
		perfetto->trace = finding->trace;

		struct json *json =
			trace_event_begin(perfetto, "i", "finding", rule_texts[finding->rule].name,
					  group_named(perfetto, "Findings"), finding->time);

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
}

void perfetto_end(struct perfetto *perfetto)
{
	write_ranks(perfetto);
	write_findings(perfetto);
	json_array_end(&perfetto->json);
	json_object_end(&perfetto->json);
	buf_addc(&perfetto->out->buf, '\n');
}

void perfetto_free(struct perfetto *perfetto)
{
	tracks_free(perfetto);
	buf_free(&perfetto->name);
}
