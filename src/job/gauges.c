#include "job/gauges.h"

struct change {
	uint64_t time;
	size_t order;  /* among those of one time */
	uint64_t rise; /* a fall wraps around */
};

struct changes {
	VECTOR(struct change) list;
};

static void add_change(struct changes *changes, uint64_t time, uint64_t rise)
{
	const struct change change = { time, changes->list.count, rise };

	*vector_push(&changes->list) = change;
}

/* A step counts at its peak for as long as it lasts. */
static void add_log(struct changes *changes, const struct trace *trace, const struct level_log *log)
{
	uint64_t level = 0, time = 0;

	for (size_t i = 0; i < log->steps.count; i++) {
		const struct level_step *step = &log->steps.items[i];

		time = max_u64(time, job_time(trace, step->time.start));
		add_change(changes, time, step->peak - level);
		time = max_u64(time, job_time(trace, step->time.end));
		if (step->level != step->peak)
			add_change(changes, time, step->level - step->peak);
		level = step->level;
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void add_up(const struct job *job, enum model_id id, struct gauge *gauge)
{
	struct changes changes = { 0 };

	for (size_t i = 0; i < job->origins.count; i++)
		add_log(&changes, job->origins.items[i]->trace, &job->origins.items[i]->levels[id]);
	if (changes.list.count)
		qsort(changes.list.items, changes.list.count, sizeof(struct change),
		      compare_changes);
	*gauge = (struct gauge){ 0 };
	for (size_t i = 0; i < changes.list.count; i++)
		gauge_set(gauge, changes.list.items[i].time,
			  gauge->now + changes.list.items[i].rise);
	free(changes.list.items);
}

void gauges_add_up(struct job *job)
{
	for_each_model(id)
		if (models[id]->gauge)
			add_up(job, id,
			       (void *)((char *)job->analysis.totals[id] +
					models[id]->gauge->offset));
}
