#include "view/html/job_data.h"

#include "view/html/traffic_map.h"
#include "view/json_parts.h"
#include "view/report/job.h"

enum { MAX_TREES = 8 };

/* Faults are put in order by the fitted clocks. */
static void write_moment(struct json *json, const struct sheet *sheet, const struct trace *trace,
			 uint64_t time)
{
	sheet_time(json, NULL, sheet, fitted_time(trace, time));
}

static void write_duration_if_any(struct json *json, uint64_t duration)
{
	if (duration)
		json_microseconds(json, NULL, duration);
	else
		json_null(json, NULL);
}

/* An array, to keep the page small; assets/ranks.js names its members. */
static void write_process(struct json *json, struct sheet *sheet,
			  const struct atlas_process *process)
{
	const struct object *object = &process->object;

	json_array(json, NULL);
	if (object->has & HAS_RANK)
		json_uint(json, NULL, object->rank);
	else
		json_null(json, NULL);
	json_int(json, NULL, object->pid);
	sheet_name(json, sheet, process->host ? process->host : "");
	sheet_name(json, sheet, process->job_name ? process->job_name : "");
	json_uint(json, NULL, process->team);
	json_uint(json, NULL, process->outcome);
	sheet_name(json, sheet, process->ending);
	write_moment(json, sheet, object->trace, process->time.end);
	write_duration_if_any(json, process->last_wait);
	write_duration_if_any(json, process->waited);
	json_uint(json, NULL, process->qps);
	json_uint(json, NULL, process->requests);
	json_uint(json, NULL, process->bytes);
	write_duration_if_any(json, process->median);
	json_array_end(json);
}

static void write_tree(struct json *json, size_t finding, const struct atlas_tree *tree)
{
	static const char *const kinds[] = {
		[WAIT_STALL] = "stall", [WAIT_LATE] = "late", [WAIT_FALL] = "fall"
	};

	json_object(json, NULL);
	json_string(json, "kind", kinds[tree->kind]);
	json_uint(json, "finding", finding);
	json_uint(json, "team", tree->team);
	json_bool(json, "hasUnseenRoot", tree->has_unseen_root);
	json_int(json, "closesCircle", tree->closes_circle);
	json_array(json, "branches");
	for (size_t i = 0; i < tree->branches.count; i++) {
		json_uint(json, NULL, tree->branches.items[i].process);
		json_int(json, NULL, tree->branches.items[i].hangs_on);
		json_uint(json, NULL, tree->branches.items[i].weight);
	}
	json_array_end(json);
	json_object_end(json);
}

static void write_trees(struct json *json, const struct sheet *sheet, const struct atlas *atlas)
{
	json_uint(json, "treeCount", atlas->trees.count);
	json_array(json, "trees");
	for (size_t i = 0; i < atlas->trees.count && i < MAX_TREES; i++) {
		const struct atlas_tree *tree = &atlas->trees.items[i];
		size_t finding = (size_t)(tree->finding - sheet->job->findings.list.items);

		if (finding < sheet->findings)
			write_tree(json, finding, tree);
	}
	json_array_end(json);
}

/* Whom or what it blames, in a few words; perhaps nothing. */
static void name_subject(struct buf *out, const struct job *job, const struct finding *finding)
{
	const struct object *object = &finding->objects[0];
	const char *host = object->has & HAS_NO_RECORDING ? NULL : object->trace->host;

	if (finding->ranks.list.count)
		ranges_describe(out, "rank", &finding->ranks);
	else if (object->has & HAS_PID && finding_blames_process(finding))
		buf_addf(out, "process %d", object->pid);
	else if (object->peer)
		buf_addf(out, "peer %s%s%s", object->peer, object->device ? ", on " : "",
			 object->device ? object->device : "");
	else
		object_describe(out, object);
	if (!out->length && object->has & HAS_PID)
		buf_addf(out, "process %d", object->pid);
	if (host && job->origins.count > 1 && ranges_count(&finding->ranks) < 2)
		buf_addf(out, "%s%s",
			 !out->length		     ? ""
			 : finding->ranks.list.count ? " on "
						     : ", host ",
			 host);
}

static void write_episodes(struct json *json, const struct sheet *sheet,
			   const struct finding *finding)
{
	bool has_time = finding->evidence.count && !finding->trace->is_log;

	json_bool(json, "lacksEpisodes",
		  finding->episodes.count == FINDING_MAX_EPISODES &&
			  finding->count > FINDING_MAX_EPISODES);
	json_bool(json, "lacksObjects",
		  finding->object_count == FINDING_MAX_OBJECTS &&
			  finding->count > FINDING_MAX_OBJECTS);
	json_array(json, "episodes");
	for (size_t i = 0; has_time && i < finding->episodes.count; i++) {
		const struct episode *episode = &finding->episodes.items[i];

		json_array(json, NULL);
		write_moment(json, sheet, episode->trace, episode->time.start);
		write_moment(json, sheet, episode->trace, episode_extent(episode).end);
		json_bool(json, NULL, episode->time.end == UINT64_MAX);
		json_array_end(json);
	}
	json_array_end(json);
}

static void write_place(struct json *json, const struct sheet *sheet, const struct atlas *atlas,
			const struct finding *finding, uint64_t life)
{
	struct buf subject = { 0 };
	struct ranges teams = { 0 };

	atlas_teams_of(&teams, atlas, finding);
	name_subject(&subject, sheet->job, finding);
	json_object(json, NULL);
	json_string(json, "subject", buf_string(&subject));
	sheet_time(json, "time", sheet, job_time(finding->trace, finding->time));
	json_uint(json, "life", life);
	json_int(json, "process", atlas_find(atlas, &finding->objects[0]));
	json_ranges(json, "teams", &teams);
	write_episodes(json, sheet, finding);
	json_object_end(json);
	ranges_free(&teams);
	buf_free(&subject);
}

static void write_unrecorded(struct json *json, const struct job *job, const struct atlas *atlas)
{
	struct buf suspects = { 0 };

	if (job->overview.suspects.list.count)
		ranges_describe(&suspects, "rank", &job->overview.suspects);
	json_string(json, "suspects", buf_string(&suspects));
	buf_free(&suspects);
	json_object(json, "missing");
	for (size_t team = 0; team < atlas->missing.count; team++)
		json_ranges(json, show_as("%zu", team).text, atlas->missing.items[team]);
	json_object_end(json);
}

void job_data_json(struct json *json, struct sheet *sheet, const struct lead *leads)
{
	const struct job *job = sheet->job;
	struct atlas atlas;

	atlas_make(&atlas, job);
	json_array(json, "places");
	for (size_t i = 0; i < sheet->findings; i++)
		write_place(json, sheet, &atlas, &job->findings.list.items[i], leads[i].id);
	json_array_end(json);
	json_object(json, "job");
	write_unrecorded(json, job, &atlas);
	json_uint(json, "bytes", job->traffic.bytes);
	json_bool(json, "isEstimated", job->traffic.is_estimated);
	json_array(json, "processes");
	for (size_t i = 0; i < atlas.processes.count; i++)
		write_process(json, sheet, &atlas.processes.items[i]);
	json_array_end(json);
	traffic_map_json(json, &atlas);
	write_trees(json, sheet, &atlas);
	json_object_end(json);
	atlas_free(&atlas);
}
