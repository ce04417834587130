#include "view/report/job.h"

#include "view/json_parts.h"
#include "view/report/section.h"

enum { ENDINGS_SHOWN = 5 };

static void row_of_ranks(struct rows *rows, const char *label, const struct ranges *ranks,
			 const char *about)
{
	struct buf text = { 0 };

	ranges_describe(&text, "rank", ranks);
	rows_add(rows, label, "%s: %s", buf_string(&text), about);
	buf_free(&text);
}

static void show_size(struct rows *rows, const struct overview *overview)
{
	uint64_t recorded = ranges_count(&overview->ranks),
		 missing = ranges_count(&overview->missing);
	struct buf text = { 0 };

	buf_adds(&text, show_count(recorded).text);
	if (missing && overview->jobs < 2)
		buf_addf(&text, " of %s", show_count(recorded + missing).text);
	if (overview->hosts)
		buf_addf(&text, ", on %s host%s", show_count(overview->hosts).text,
			 plural(overview->hosts));
	rows_add(rows, "Ranks", "%s", buf_string(&text));
	buf_free(&text);
}

static void show_endings(struct rows *rows, const struct overview *overview)
{
	struct ranges rest = { 0 };

	for (size_t i = 0; i < overview->endings.count; i++) {
		const struct ending_group *group = &overview->endings.items[i];

		if (i < ENDINGS_SHOWN)
			row_of_ranks(rows, i ? "" : "Ended", &group->ranks, group->how);
		else
			ranges_add_all(&rest, &group->ranks);
	}
	if (rest.list.count)
		row_of_ranks(rows, "", &rest, "in other ways");
	ranges_free(&rest);
}

const struct finding *first_fault(const struct job *job)
{
	return job->findings.list.count && job->findings.list.items[0].level < LEVEL_NOTE
		       ? job->findings.list.items
		       : NULL;
}

/* 0 if the recording does not say how its clock stands. */
static uint64_t real_time_of(const struct job *job, const struct finding *finding)
{
	const struct origin *origin = job->origins.items[finding->trace->index];

	return origin->host.name ? origin_real_time(origin, finding->time) : 0;
}

static void show_first_fault(struct rows *rows, const struct job *job,
			     const struct finding *finding)
{
	const struct object *object = &finding->objects[0];
	struct buf text = { 0 };

	buf_adds(&text, rule_texts[finding->rule].name);
	if (object->has & HAS_RANK)
		buf_addf(&text, ", rank %u", object->rank);
	if (object->trace->host && !(object->has & HAS_NO_RECORDING))
		buf_addf(&text, " on %s", object->trace->host);
	if (real_time_of(job, finding))
		buf_addf(&text, ", at %s", show_date(real_time_of(job, finding)).text);
	rows_add(rows, "First fault", "%s", buf_string(&text));
	buf_free(&text);
}

static void describe_job(struct rows *rows, const struct job *job)
{
	const struct overview *overview = &job->overview;

	show_size(rows, overview);
	show_endings(rows, overview);
	if (first_fault(job))
		show_first_fault(rows, job, first_fault(job));
	if (overview->suspects.list.count)
		row_of_ranks(rows, "Suspects", &overview->suspects,
			     "the recording is missing, or stops early");
	if (overview->skew == SKEW_UNKNOWN)
		rows_add(rows, "Clock skew", "unknown, as some recordings do not name their host");
	else if (overview->skew)
		rows_add(rows, "Clock skew", "up to %s between connected hosts, %s",
			 show_duration(overview->skew).text,
			 overview->is_fitted ? "as their messages show"
					     : "as assumed (see --clock-skew)");
}

void job_section(struct section_reader reader, const struct job *job)
{
	const struct overview *overview = &job->overview;
	struct rows rows = { 0 };
	struct buf title = { 0 };

	if (!overview_is_of_ranks(overview))
		return;
	if (overview->jobs > 1)
		buf_addf(&title, "%s jobs", show_count(overview->jobs).text);
	else
		buf_addf(&title, "Job%s%s", overview->name ? " " : "",
			 overview->name ? overview->name : "");
	describe_job(&rows, job);
	section_give(reader, buf_string(&title), &rows);
	buf_free(&title);
}

void json_ranges(struct json *json, const char *key, const struct ranges *ranges)
{
	struct buf text = { 0 };

	ranges_list(&text, ranges);
	if (text.length)
		json_span(json, key, buf_span(&text));
	buf_free(&text);
}

static void write_failure(struct json *json, const struct origin *origin, const struct fate *fate)
{
	const struct rank_place *place = pid_place(origin, fate->pid);

	json_object(json, NULL);
	if (place->has_rank)
		json_uint(json, "rank", place->rank);
	json_int(json, "pid", fate->pid);
	if (origin->host.name)
		json_string(json, "host", origin->host.name);
	if (fate->how == PROCESS_KILLED)
		json_int(json, "signal", fate->signal);
	else
		json_int(json, "exit_status", fate->status);
	json_object_end(json);
}

static void write_overview(struct json *json, const struct job *job)
{
	const struct overview *overview = &job->overview;
	const struct finding *first = first_fault(job);

	if (overview->name)
		json_string(json, "id", overview->name);
	json_uint(json, "hosts", overview->hosts);
	json_ranges(json, "recorded_ranks", &overview->ranks);
	json_ranges(json, "missing_ranks", &overview->missing);
	json_ranges(json, "suspect_ranks", &overview->suspects);
	if (overview->skew && overview->skew != SKEW_UNKNOWN)
		json_microseconds(json, "clock_skew_us", overview->skew);
	if (first && real_time_of(job, first))
		json_seconds(json, "first_fault_at", real_time_of(job, first));
}

void job_json(struct json *json, const struct job *job)
{
	json_object(json, "job");
	json_uint(json, "processes", job->verdict.processes);
	json_array(json, "ranks");
	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];
		const struct fate *fate;

		for (size_t at = 0; (fate = program_next_failure(&origin->program, &at));)
			write_failure(json, origin, fate);
	}
	json_array_end(json);
	if (job->overview.ranks.list.count)
		write_overview(json, job);
	json_object_end(json);
}
