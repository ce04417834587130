#include "job/findings.h"

static uint64_t time_of(const struct finding *finding)
{
	return fitted_time(finding->trace, finding->time);
}

/* Ranks run one program, so what they did at the same places has one cause. */
static bool is_of_any_rank(const struct finding *finding)
{
	return !finding->key.is_job_wide && finding->ranks.list.count &&
	       finding->rule != RULE_PROCESS_DIED;
}

/* What is neither that nor job-wide folds only with itself: one recording may have been given
 * twice. */
static uint64_t blame_in_job(const struct job *job, const struct finding *finding)
{
	const struct object *object = &finding->objects[0];
	const struct host *host = &job->origins.items[finding->trace->index]->host;
	const uint64_t places[] = { call_stack_id(object->made_at), call_stack_id(object->ended_at),
				    call_stack_id(object->created_at),
				    call_stack_id(object->called_at) };
	const uint64_t parts[] = { (uintptr_t)host->boot_id, finding->time,
				   hash_text(finding->message) };

	if (finding->key.is_job_wide)
		return finding->key.blame;
	if (finding->key.is_of_input && job->origins.count > FEW_RECORDINGS)
		return 0;
	if (is_of_any_rank(finding))
		return hash_bytes(places, sizeof(places));
	return finding->key.is_of_input ? finding->trace->index + 1
					: hash_bytes(parts, sizeof(parts));
}

static bool are_apart(const struct finding *a, const struct finding *b)
{
	return a->trace != b->trace ||
	       (is_of_any_rank(b) && !ranges_have(&a->ranks, b->ranks.list.items[0].first));
}

/* Takes `other` over. */
static void absorb(struct finding *finding, struct finding other)
{
	if (time_of(&other) < time_of(finding)) {
		struct finding later = *finding;

		*finding = other;
		other = later;
	}
	finding->count += other.count;
	finding->lasts |= other.lasts;
	ranges_add_all(&finding->ranks, &other.ranks);
	for (size_t i = 0; i < other.object_count && finding->object_count < FINDING_MAX_OBJECTS;
	     i++)
		finding->objects[finding->object_count++] = other.objects[i];
	for (size_t i = 0; i < other.episodes.count; i++)
		finding_add_episode(finding, other.episodes.items[i]);
	finding_free(&other);
}

void findings_fold(struct job *job)
{
	struct finding *list = job->findings.list.items;
	struct map by_key = { 0 };
	size_t kept = 0;

	if (job->origins.count < 2 && !overview_is_of_ranks(&job->overview))
		return;
	for (size_t i = 0; i < job->findings.list.count; i++) {
		uint64_t cause = list[i].key.cause, blame = blame_in_job(job, &list[i]);
		struct finding *same = cause ? map_get(&by_key, cause, blame) : NULL;

		if (same && (are_apart(same, &list[i]) || same->key.is_job_wide)) {
			absorb(same, list[i]);
			continue;
		}
		list[kept] = list[i];
		map_put(&by_key, cause, blame, &list[kept++]);
	}
	job->findings.list.count = kept;
	map_free(&by_key, NULL);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (a->place_in_logs != b->place_in_logs)
		return compare_u64(a->place_in_logs, b->place_in_logs);
	if (time_of(a) != time_of(b))
		return time_of(a) < time_of(b) ? -1 : 1;
	if (a->rule != b->rule)
		return a->rule < b->rule ? -1 : 1;
	return strcmp(a->message, b->message);
}

void findings_arrange(struct findings *findings, uint64_t ignored)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->list.count; i++) {
		struct finding *finding = &findings->list.items[i];

		if (ignored >> finding->rule & 1) {
			finding_free(finding);
			continue;
		}
		findings->at_level[finding->level]++;
		findings->list.items[kept++] = *finding;
	}
	findings->list.count = kept;
	if (kept)
		qsort(findings->list.items, kept, sizeof(struct finding), compare_findings);
}
