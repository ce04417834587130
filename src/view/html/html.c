#include "view/html/html.h"

#include "base/scan.h"
#include "view/html/job_data.h"
#include "view/html/tables.h"
#include "view/report/report.h"
#include "view/report/section.h"

/* From the files in assets/, each ending with a NUL; see cmake/embed.cmake. */
extern const char page_html[], page_css[], page_js[];

enum { MAX_GAPS = 2000, SECTION_ROWS = 5, MODEL_SECTION_ROWS = 40 };

struct html {
	struct sheet sheet;
	uint64_t lives;
	struct accused accused;
	struct bars bars;
	struct page_tables tables;
	VECTOR(struct stretch) gaps;
};

struct html *html_new(const struct job *first, struct survey *survey)
{
	struct html *html = xcalloc(1, sizeof(*html));
	struct stretch time = job_input_totals(first).time;

	if (survey->lives)
		time = (struct stretch){ min_u64(time.start, survey->time.start),
					 max_u64(time.end, survey->time.end) };
	html->sheet = (struct sheet){
		.job = first,
		.findings = (size_t)min_u64(first->findings.list.count, MAX_PAGE_FINDINGS),
		.time = time,
	};
	html->tables.sheet = &html->sheet;
	accused_init(&html->accused, &html->sheet);
	bars_init(&html->bars, &html->sheet, survey);
	return html;
}

static void take_life(void *context, const struct life *life)
{
	struct html *html = context;

	if (!life->kind->phases)
		return;

	struct involvement involvement = accused_examine(&html->accused, life);

	html->lives++;
	bars_add(&html->bars, life, html->lives, &involvement);
	page_tables_add(&html->tables, life, html->lives, &involvement.touched);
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
	for (size_t i = 0; i < html->sheet.job->origins.count; i++) {
		const struct origin *origin = html->sheet.job->origins.items[i];

		for (size_t k = 0; k < origin->loss.suspected.count; k++)
			add_gap(html, job_stretch(origin->trace, origin->loss.suspected.items[k]));
	}
	json_array(json, "gaps");
	for (size_t i = 0; i < html->gaps.count; i++) {
		json_array(json, NULL);
		sheet_time(json, NULL, &html->sheet, html->gaps.items[i].start);
		sheet_time(json, NULL, &html->sheet, html->gaps.items[i].end);
		json_array_end(json);
	}
	json_array_end(json);
}

/* The rows that are not text have charts and histograms of their own. */
static void write_section(void *json, const char *heading, const struct rows *rows)
{
	json_object(json, NULL);
	json_string(json, "heading", heading);
	json_array(json, "rows");
	for (size_t i = 0; i < rows->list.count; i++) {
		if (rows->list.items[i].kind != ROW_TEXT)
			continue;
		json_array(json, NULL);
		json_string(json, NULL, rows->list.items[i].label);
		json_string(json, NULL, rows->list.items[i].text);
		json_array_end(json);
	}
	json_array_end(json);
	json_object_end(json);
}

/* What the terminal says, in its own words. */
static void write_words(struct json *json, const struct job *job)
{
	const struct section_reader reader = { write_section, json };
	struct output text = output_in_memory(&(struct output){ .width = 100 });

	report_verdict(&text, job);
	json_span(json, "verdict", buf_span(&text.buf));
	text.buf.length = 0;
	report_inputs(&text, job, is_told_briefly(job));
	json_span(json, "inputs", buf_span(&text.buf));
	buf_free(&text.buf);
	json_array(json, "jobSections");
	job_section(reader, job);
	json_array_end(json);
	json_array(json, "sections");
	cost_sections(reader, job, SECTION_ROWS);
	model_sections(reader, job, MODEL_SECTION_ROWS);
	json_array_end(json);
}

static void write_data(struct html *html, struct buf *out)
{
	struct sheet *sheet = &html->sheet;
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_string(&json, "version", RDMATRACE_VERSION);
	json_string(&json, "firstFile", sheet->job->origins.items[0]->trace->name);
	write_words(&json, sheet->job);
	report_json_brief(&json, "report", sheet->job, sheet->findings);
	json_uint(&json, "findingCount", sheet->job->findings.list.count);
	json_fixed(&json, "start", sheet->time.start, 9);
	json_fixed(&json, "length", elapsed(sheet->time.start, sheet->time.end), 3);
	json_uint(&json, "lifeCount", html->lives);
	write_gaps(html, &json);
	bars_json(&json, &html->bars);
	page_tables_json(&json, &html->tables);
	job_data_json(&json, sheet, html->bars.leads);
	phrasebook_json(&json, "names", &sheet->names);
	json_object_end(&json);
}

/* For a reader whose browser, or mail program, runs no script. */
static void write_plain_report(const struct html *html, struct buf *out)
{
	struct output text = output_in_memory(&(struct output){ .width = 100 });

	report_write(&text, html->sheet.job, REPORT_TEXT);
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
	accused_free(&html->accused);
	bars_free(&html->bars);
	page_tables_free(&html->tables);
	phrasebook_free(&html->sheet.names);
	free(html->gaps.items);
	free(html);
}
