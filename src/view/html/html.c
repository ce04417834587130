#include "view/html/html.h"

#include "base/scan.h"
#include "view/html/charts.h"
#include "view/html/legend.h"
#include "view/lives/story.h"
#include "view/lives/track.h"
#include "view/report/report.h"
#include "view/text.h"

/* From the files in assets/, each ending with a NUL; see cmake/embed.cmake. */
extern const char page_html[], page_css[], page_js[];

enum { MAX_GAPS = 2000, MAX_TRACKS = 48, MAX_STORIES_OF_FINDINGS = 600, MAX_LIVES_OF_OBJECT = 40 };

/* An object that a finding names. */
struct accused {
	size_t finding;
	const struct object *object;
	uint64_t time; /* of the finding if this is its first object, else 0 */
	unsigned lives;
};

struct html {
	const struct job *job;
	struct stretch time;
	uint64_t lives, told, told_for_findings;
	struct quota bars, stories;
	VECTOR(struct accused) accused;
	struct map accused_names; /* so that most lives need no look through the list */
	struct charts charts;
	struct legend legend;
	struct buf life_list;
	struct json life_json;
	VECTOR(char *) tracks;
	VECTOR(struct stretch) gaps;
};

static uint64_t name_of(const struct object *object)
{
	return object->has & HAS_KEY   ? object->key >> 8
	       : object->has & HAS_QPN ? object->qpn
				       : object->addr;
}

static void accuse(struct html *html, size_t finding, const struct object *object, uint64_t time)
{
	if (!(object->has & (HAS_KEY | HAS_QPN | HAS_ADDR)))
		return;
	*vector_push(&html->accused) = (struct accused){ finding, object, time, 0 };
	map_put(&html->accused_names, name_of(object), 0, html);
	if (object->has & HAS_KEY && object->has & HAS_ADDR)
		map_put(&html->accused_names, object->addr, 1, html);
}

struct html *html_new(const struct job *first, struct survey *survey)
{
	struct html *html = xcalloc(1, sizeof(*html));

	html->job = first;
	html->time = job_input_totals(first).time;
	if (survey->lives)
		html->time = (struct stretch){ min_u64(html->time.start, survey->time.start),
					       max_u64(html->time.end, survey->time.end) };
	html->lives = survey->lives;
	html->bars = survey_quota(survey, MAX_BARS);
	html->stories = survey_quota(survey, survey->lives <= 2 * MAX_STORIES ? 2 * MAX_STORIES
									      : MAX_STORIES);
	charts_init(&html->charts, html->time);
	legend_init(&html->legend);
	html->life_json.out = &html->life_list;
	json_array(&html->life_json, NULL);
	for (size_t i = 0; i < first->findings.list.count; i++) {
		const struct finding *finding = &first->findings.list.items[i];

		for (size_t k = 0; k < finding->object_count; k++)
			accuse(html, i, &finding->objects[k],
			       k ? 0 : job_time(finding->trace, finding->time));
	}
	return html;
}

static bool is_about(const struct accused *accused, const struct life *life)
{
	const struct object *named = accused->object, *own = &life->object;

	/* The passes intern their names apart. */
	if (named->trace->index != own->trace->index ||
	    (named->device && own->device && strcmp(named->device, own->device) != 0))
		return false;
	if (named->has & HAS_KEY) {
		struct aliases aliases = life_aliases(life);
		bool is_alias = aliases.has_key && aliases.key == named->key;

		return own->has & HAS_KEY && (own->key == named->key || is_alias) &&
		       (!(named->has & HAS_ADDR) || named->addr == own->addr);
	}
	if (named->has & HAS_QPN)
		return own->has & HAS_QPN && own->qpn == named->qpn;
	return !(own->has & (HAS_KEY | HAS_QPN)) && own->addr == named->addr &&
	       own->len == named->len;
}

/* An object may have many lives. The first few count, and the one that the finding falls in. */
static bool is_accused(struct accused *accused, const struct life *life, struct stretch extent)
{
	return is_about(accused, life) &&
	       (accused->lives++ < MAX_LIVES_OF_OBJECT ||
		(extent.start <= accused->time && accused->time <= extent.end));
}

static size_t track_of(struct html *html, const struct life *life)
{
	struct buf name = { 0 };
	size_t track = 0;

	life_track_name(&name, life, html->job->origins.count > 1);
	while (track < html->tracks.count &&
	       strcmp(html->tracks.items[track], buf_string(&name)) != 0)
		track++;
	if (track == html->tracks.count && track <= MAX_TRACKS)
		*vector_push(&html->tracks) =
			xstrdup(track < MAX_TRACKS ? buf_string(&name) : "All other tracks");
	buf_free(&name);
	return min_u64(track, MAX_TRACKS);
}

/* In microseconds from the start, which a double holds exactly enough. */
static void write_time(struct html *html, struct json *json, uint64_t time)
{
	json_fixed(json, NULL, elapsed(html->time.start, min_u64(time, html->time.end)), 3);
}

static void write_hex_if(struct json *json, bool known, uint64_t value)
{
	known ? json_hex(json, NULL, value) : json_uint(json, NULL, 0);
}

/* An array, to keep the page small; assets/data.js names its members. */
static void write_life(struct html *html, const struct life *life, const size_t *findings,
		       size_t finding_count, bool with_story)
{
	const struct object *object = &life->object;
	struct aliases aliases = life_aliases(life);
	struct json *json = &html->life_json;
	struct bar bar;
	struct output story = output_in_memory(&(struct output){ .width = 100 });

	life_draw(life, &bar);
	json_array(json, NULL);
	json_uint(json, NULL, track_of(html, life));
	json_array(json, NULL);
	for (size_t i = 0; i < bar.count; i++) {
		write_time(html, json, job_time(object->trace, bar.phases[i].time.start));
		json_uint(json, NULL, legend_find(&html->legend, bar.phases[i].kind));
	}
	json_array_end(json);
	write_time(html, json, job_time(object->trace, bar.phases[bar.count - 1].time.end));
	write_hex_if(json, object->has & HAS_KEY, object->key);
	write_hex_if(json, aliases.has_key, aliases.key);
	write_hex_if(json, object->has & HAS_ADDR, object->addr);
	write_hex_if(json, aliases.address, aliases.address);
	json_uint(json, NULL, object->len);
	write_hex_if(json, object->has & HAS_QPN, object->qpn);
	json_string(json, NULL, life->outcome);
	json_array(json, NULL);
	for (size_t i = 0; i < finding_count; i++)
		json_uint(json, NULL, findings[i]);
	json_array_end(json);
	if (with_story) {
		story_tell(&story, life);
		json_span(json, NULL, buf_span(&story.buf));
	}
	json_array_end(json);
	buf_free(&story.buf);
	html->told += with_story;
}

static void take_life(void *context, const struct life *life)
{
	struct html *html = context;
	struct stretch extent = job_stretch(life->object.trace, life_extent(life));
	size_t findings[8], count = 0;
	bool is_first_object = false;

	if (!life->kind->phases)
		return;
	charts_add(&html->charts, life);

	bool may_be_accused = map_get(&html->accused_names, name_of(&life->object), 0) ||
			      map_get(&html->accused_names, life->object.addr, 1);

	for (size_t i = 0;
	     may_be_accused && i < html->accused.count && count < ARRAY_SIZE(findings); i++) {
		struct accused *accused = &html->accused.items[i];

		if ((count && findings[count - 1] == accused->finding) ||
		    !is_accused(accused, life, extent))
			continue;
		findings[count++] = accused->finding;
		is_first_object |= accused->time &&
				   (accused->lives == 1 || accused->lives > MAX_LIVES_OF_OBJECT);
	}

	bool drawn = quota_admits(&html->bars, extent.end - extent.start);
	bool told = quota_admits(&html->stories, extent.end - extent.start) || is_first_object ||
		    (count && html->told_for_findings++ < MAX_STORIES_OF_FINDINGS);

	if (drawn || told || count)
		write_life(html, life, findings, count, told);
}

/* Past the bound, the last stretch grows to cover the rest. */
static void add_gap(struct html *html, struct stretch gap)
{
	if (!html->gaps.count)
		*vector_push(&html->gaps) = gap;

	struct stretch *last = &html->gaps.items[html->gaps.count - 1];

	if (html->gaps.count == MAX_GAPS || (gap.start <= last->end && gap.end >= last->start))
		*last = (struct stretch){ min_u64(last->start, gap.start),
					  max_u64(last->end, gap.end) };
	else
		*vector_push(&html->gaps) = gap;
}

static void take_gap(void *context, const struct gap *gap)
{
	add_gap(context, job_stretch(gap->trace, (struct stretch){ gap->start, gap->end }));
}

struct observer html_observer(struct html *html)
{
	return (struct observer){ .life = take_life, .gap = take_gap, .context = html };
}

static void write_gaps(struct html *html, struct json *json)
{
	for (size_t i = 0; i < html->job->origins.count; i++) {
		const struct origin *origin = html->job->origins.items[i];

		for (size_t k = 0; k < origin->loss.suspected.count; k++)
			add_gap(html, job_stretch(origin->trace, origin->loss.suspected.items[k]));
	}
	json_array(json, "gaps");
	for (size_t i = 0; i < html->gaps.count; i++) {
		json_array(json, NULL);
		write_time(html, json, html->gaps.items[i].start);
		write_time(html, json, html->gaps.items[i].end);
		json_array_end(json);
	}
	json_array_end(json);
}

static void write_data(struct html *html, struct buf *out)
{
	struct json json = { .out = out };
	struct output verdict = output_in_memory(&(struct output){ .width = 100 });

	report_verdict(&verdict, html->job);
	json_object(&json, NULL);
	json_string(&json, "version", RDMATRACE_VERSION);
	json_span(&json, "verdict", buf_span(&verdict.buf));
	report_json(&json, "report", html->job);
	json_fixed(&json, "start", html->time.start, 9);
	json_fixed(&json, "length", elapsed(html->time.start, html->time.end), 3);
	json_uint(&json, "lifeCount", html->lives);
	json_uint(&json, "storyCount", html->told);
	json_fixed(&json, "shortestDrawn", html->bars.least, 3);
	charts_json(&json, &html->charts);
	legend_json(&json, &html->legend, html->job->analysis.totals);
	write_gaps(html, &json);
	json_array(&json, "findingTimes");
	for (size_t i = 0; i < html->job->findings.list.count; i++) {
		const struct finding *finding = &html->job->findings.list.items[i];

		write_time(html, &json, job_time(finding->trace, finding->time));
	}
	json_array_end(&json);
	json_array(&json, "tracks");
	for (size_t i = 0; i < html->tracks.count; i++)
		json_string(&json, NULL, html->tracks.items[i]);
	json_array_end(&json);
	json_array_end(&html->life_json);
	json_raw(&json, "lives", buf_span(&html->life_list));
	json_object_end(&json);
	buf_free(&verdict.buf);
}

/* For a reader whose browser, or mail program, runs no script. */
static void write_plain_report(const struct html *html, struct buf *out)
{
	struct output text = output_in_memory(&(struct output){ .width = 100 });

	report_write(&text, html->job, REPORT_TEXT);
	for (const char *at = buf_string(&text.buf); *at; at++)
		*at == '<' || *at == '&' ? buf_adds(out, *at == '<' ? "&lt;" : "&amp;")
					 : buf_addc(out, *at);
	buf_free(&text.buf);
}

static void copy_until(struct buf *out, struct scan *page, const char *mark)
{
	const char *start = page->at;

	scan_past(page, mark);
	buf_add(out, start, (size_t)(page->at - start) - strlen(mark));
}

void html_write(struct html *html, struct output *out)
{
	struct scan page = scan_of(span_of(page_html));

	copy_until(&out->buf, &page, "/* style */");
	buf_adds(&out->buf, page_css);
	copy_until(&out->buf, &page, "[plain report]");
	write_plain_report(html, &out->buf);
	copy_until(&out->buf, &page, "[data]");
	write_data(html, &out->buf);
	copy_until(&out->buf, &page, "/* script */");
	buf_adds(&out->buf, page_js);
	buf_adds(&out->buf, page.at);
}

void html_free(struct html *html)
{
	for (size_t i = 0; i < html->tracks.count; i++)
		free(html->tracks.items[i]);
	free(html->tracks.items);
	free(html->gaps.items);
	free(html->legend.phases.items);
	charts_free(&html->charts);
	free(html->accused.items);
	map_free(&html->accused_names, NULL);
	buf_free(&html->life_list);
	free(html);
}
