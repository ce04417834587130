#include "view/html/bars.h"

#include "view/lives/story.h"
#include "view/lives/track.h"
#include "view/report/command.h"

enum {
	MAX_TRACKS = 48,
	MAX_TRACKS_WITH_ACCUSED = 96,
	MAX_STORIES_OF_FINDINGS = 600,
	MAX_BARS_OF_FINDINGS = 600
};

void bars_init(struct bars *bars, struct sheet *sheet, struct survey *survey)
{
	size_t stories = survey->lives <= 2 * MAX_STORIES ? 2 * MAX_STORIES : MAX_STORIES;

	*bars = (struct bars){ .sheet = sheet,
			       .drawn = survey_quota(survey, MAX_BARS),
			       .told = survey_quota(survey, stories),
			       .is_of_large_job = survey->lives > MAX_BARS &&
						  sheet->job->origins.count > FEW_RECORDINGS,
			       .json.out = &bars->list,
			       .leads = xcalloc(sheet->findings + 1, sizeof(*bars->leads)) };
	legend_init(&bars->legend);
	charts_init(&bars->charts, sheet->time);
	json_array(&bars->json, NULL);
}

static void write_command(struct json *json, struct sheet *sheet, const struct life *life)
{
	struct buf head = { 0 }, tail = { 0 };

	life_command((struct command_text){ &head, &tail }, life, &sheet->job->analysis.settings);
	json_array(json, NULL);
	sheet_name(json, sheet, buf_string(&head));
	json_span(json, NULL, buf_span(&tail));
	json_array_end(json);
	buf_free(&head);
	buf_free(&tail);
}

static void write_hex_if(struct json *json, bool known, uint64_t value)
{
	if (known)
		json_hex(json, NULL, value);
	else
		json_uint(json, NULL, 0);
}

static void write_phases(struct json *json, const struct bars *bars, const struct life *life)
{
	const struct trace *trace = life->object.trace;
	struct bar bar;

	life_draw(life, &bar);
	json_array(json, NULL);
	for (size_t i = 0; i < bar.count; i++) {
		sheet_time(json, NULL, bars->sheet, job_time(trace, bar.phases[i].time.start));
		json_uint(json, NULL, legend_find(&bars->legend, bar.phases[i].kind));
	}
	json_array_end(json);
	sheet_time(json, NULL, bars->sheet, job_time(trace, bar.phases[bar.count - 1].time.end));
}

static void write_story(struct json *json, const struct life *life)
{
	struct output story = output_in_memory(&(struct output){ .width = 100 });

	story_tell(&story, life);
	json_span(json, NULL, buf_span(&story.buf));
	buf_free(&story.buf);
}

/* An array, to keep the page small; assets/lives.js names its members. */
static void describe_life(struct buf *out, struct bars *bars, const struct life *life, bool is_told)
{
	const struct object *object = &life->object;
	struct aliases aliases = life_aliases(life);
	struct json *json = &(struct json){ .out = out };

	json_array(json, NULL);
	sheet_name(json, bars->sheet, life->kind->title);
	write_phases(json, bars, life);
	json_uint(json, NULL, life->end);
	sheet_name(json, bars->sheet, life->outcome);
	write_hex_if(json, object->has & HAS_KEY, object->key);
	write_hex_if(json, aliases.has_key, aliases.key);
	write_hex_if(json, object->has & HAS_ADDR, object->addr);
	write_hex_if(json, aliases.address, aliases.address);
	json_uint(json, NULL, object->len);
	write_hex_if(json, object->has & HAS_QPN, object->qpn);
	write_hex_if(json, object->has & HAS_XID, object->xid);
	if (is_told)
		write_story(json, life);
	else
		write_command(json, bars->sheet, life);
	json_array_end(json);
}

static bool has_room_for(const struct bars *bars, const char *track, bool is_accused)
{
	return phrasebook_has(&bars->tracks, track) ||
	       bars->tracks.list.count < (is_accused ? MAX_TRACKS_WITH_ACCUSED : MAX_TRACKS);
}

static void write_bar(struct bars *bars, uint64_t id, const char *track, bool is_accused,
		      unsigned charts, const struct buf *members)
{
	bool has_room = has_room_for(bars, track, is_accused);
	struct json *json = &bars->json;

	json_array(json, NULL);
	json_uint(json, NULL, id);
	json_uint(json, NULL,
		  phrasebook_number(&bars->tracks, has_room ? track : "All other tracks"));
	json_uint(json, NULL, is_accused);
	json_uint(json, NULL, charts);
	json_raw(json, NULL, buf_span(members));
	json_array_end(json);
}

static void lead_free(struct lead *lead)
{
	free(lead->track);
	buf_free(&lead->members);
}

void bars_add(struct bars *bars, const struct life *life, uint64_t id,
	      const struct involvement *involvement)
{
	struct stretch extent = life_extent(life);
	bool is_named = involvement->named.count;
	bool is_long = quota_admits(&bars->drawn, extent.end - extent.start);
	bool is_told = quota_admits(&bars->told, extent.end - extent.start) ||
		       (is_named && bars->told_for_findings++ < MAX_STORIES_OF_FINDINGS);
	bool is_accused = is_named || involvement->touched.count;
	bool is_drawn = is_long || is_told || is_named ||
			(is_accused && bars->drawn_for_findings++ < MAX_BARS_OF_FINDINGS);
	struct buf track = { 0 }, members = { 0 };

	if (is_drawn || involvement->led.count)
		life_track_name(&track, life,
				bars->sheet->job->origins.count > 1 &&
					!(life->object.has & HAS_RANK));
	/* Thousands of ranks in one track could not be told apart. */
	if (is_drawn && bars->is_of_large_job &&
	    !has_room_for(bars, buf_string(&track), is_accused))
		is_drawn = false;

	unsigned charts = charts_add(&bars->charts, life, is_drawn);

	if (is_drawn) {
		describe_life(&members, bars, life, is_told);
		write_bar(bars, id, buf_string(&track), is_accused, charts, &members);
	}
	for (size_t i = 0; i < involvement->led.count; i++) {
		struct lead *lead = &bars->leads[involvement->led.findings[i]];

		lead_free(lead);
		*lead = (struct lead){ .id = id, .track = xstrdup(buf_string(&track)) };
		describe_life(&lead->members, bars, life, true);
	}
	buf_free(&track);
	buf_free(&members);
}

void bars_json(struct json *json, struct bars *bars)
{
	/* Some are there already, and the page joins the two. */
	for (const struct lead *lead = bars->leads; lead < bars->leads + bars->sheet->findings;
	     lead++)
		if (lead->id)
			write_bar(bars, lead->id, lead->track, true, 0, &lead->members);
	json_array_end(&bars->json);
	json_raw(json, "lives", buf_span(&bars->list));
	json_fixed(json, "shortestDrawn", bars->drawn.least, 3);
	json_bool(json, "lacksTracks", bars->is_of_large_job);
	phrasebook_json(json, "tracks", &bars->tracks);
	charts_json(json, &bars->charts);
	legend_json(json, &bars->legend, bars->sheet->job->analysis.totals);
}

void bars_free(struct bars *bars)
{
	for (size_t i = 0; i < bars->sheet->findings; i++)
		lead_free(&bars->leads[i]);
	free(bars->leads);
	free(bars->legend.phases.items);
	charts_free(&bars->charts);
	phrasebook_free(&bars->tracks);
	buf_free(&bars->list);
}
