#include "view/html/survey.h"

static int longest_first(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return a > b ? -1 : a < b;
}

static void keep_longest(struct survey *survey)
{
	if (survey->longest.count)
		qsort(survey->longest.items, survey->longest.count, sizeof(uint64_t),
		      longest_first);
	survey->longest.count = min_u64(survey->longest.count, MAX_BARS);
}

static void take_life(void *context, const struct life *life)
{
	struct survey *survey = context;
	struct stretch extent = job_stretch(life->object.trace, life_extent(life));

	if (!life->kind->phases)
		return;
	survey->time.start =
		survey->lives++ ? min_u64(survey->time.start, extent.start) : extent.start;
	survey->time.end = max_u64(survey->time.end, extent.end);
	if (survey->longest.count == 3 * MAX_BARS)
		keep_longest(survey);
	*vector_push(&survey->longest) = extent.end - extent.start;
}

struct observer survey_observer(struct survey *survey)
{
	return (struct observer){ .life = take_life, .context = survey };
}

struct quota survey_quota(struct survey *survey, size_t count)
{
	struct quota quota = { 0, UINT64_MAX };

	keep_longest(survey);
	if (survey->lives <= count)
		return quota;
	quota = (struct quota){ survey->longest.items[count - 1], 0 };
	while (quota.ties < count && survey->longest.items[count - 1 - quota.ties] == quota.least)
		quota.ties++;
	return quota;
}

bool quota_admits(struct quota *quota, uint64_t duration)
{
	if (duration != quota->least || !quota->ties)
		return duration > quota->least;
	quota->ties--;
	return true;
}
