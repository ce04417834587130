#include "job/clock/fit.h"

#include "job/clock/clock.h"
#include "model/qp/qp.h"

/* Two crystals differ by less than one part in this many. */
enum { DRIFT = 20000 };

/* No sum of such bounds overflows. */
static const int64_t FARTHEST = INT64_C(1) << 50;

struct boot {
	const char *id;
	VECTOR(struct lead *) leads;
	const struct boot *reference; /* NULL until it is reached */
	int64_t ahead;		      /* of the reference */
	uint64_t error;
};

/* How far the clock of `to` is ahead of another's, at most, on the job's clock. */
struct lead {
	struct boot *to;
	int64_t most;
};

struct survey {
	struct map boots, leads;
	VECTOR(struct boot *) all;
	struct stretch time;
};

static struct boot *boot_of(struct survey *survey, const struct origin *origin)
{
	struct boot *boot = map_get(&survey->boots, (uintptr_t)origin->host.boot_id, 0);

	if (!boot) {
		boot = *vector_push(&survey->all) = xcalloc(1, sizeof(*boot));
		boot->id = origin->host.boot_id;
		map_put(&survey->boots, (uintptr_t)boot->id, 0, boot);
	}
	return boot;
}

static void add_message(struct survey *survey, const struct qp *qp, uint64_t sent,
			uint64_t received)
{
	const struct origin *theirs = qp->far_end.qp->origin;
	uint64_t then = job_time(qp->origin->trace, sent);
	uint64_t far = max_u64(elapsed(survey->time.start, then), elapsed(then, survey->time.end));
	int64_t most = (int64_t)(job_time(theirs->trace, received) - then + far / DRIFT);

	if (!sent || !received || most > FARTHEST || most < -FARTHEST)
		return;

	struct boot *from = boot_of(survey, qp->origin), *to = boot_of(survey, theirs);
	struct lead *lead = map_get(&survey->leads, (uintptr_t)from, (uintptr_t)to);

	if (!lead) {
		lead = *vector_push(&from->leads) = xmalloc(sizeof(*lead));
		*lead = (struct lead){ to, most };
		map_put(&survey->leads, (uintptr_t)from, (uintptr_t)to, lead);
	}
	lead->most = most < lead->most ? most : lead->most;
}

static void add_messages(void *survey, struct qp *qp)
{
	const struct qp *peer = qp->far_end.qp;

	if (!peer || !qp->traffic || !peer->traffic || !qp->far_end.clock.skew ||
	    qp->far_end.clock.skew == SKEW_UNKNOWN || qp->has_rings || peer->has_rings)
		return;

	const struct messages *sent = &qp->traffic->counts.sent;
	const struct messages *received = &peer->traffic->counts.received;

	add_message(survey, qp, sent->first_at, received->first_at);
	if (sent->count == received->count)
		add_message(survey, qp, sent->last_at, received->last_at);
}

/* Only messages in both directions fix a clock. If they contradict each other, it was set. */
static void add_pairs(struct map *pairs, const struct survey *survey, const struct boot *from)
{
	for (size_t i = 0; i < from->leads.count; i++) {
		const struct lead *lead = from->leads.items[i];
		const struct lead *back =
			map_get(&survey->leads, (uintptr_t)lead->to, (uintptr_t)from);

		if (!back || lead->most + back->most < 0)
			continue;

		struct clock_gap *pair = xmalloc(sizeof(*pair));

		*pair = (struct clock_gap){ (uint64_t)(lead->most + back->most) / 2 + 1,
					    (uint64_t)((lead->most - back->most) / 2) };
		free(map_put(pairs, (uintptr_t)from->id, (uintptr_t)lead->to->id, pair));
	}
}

static void reach(const struct map *pairs, const struct boot *from, struct boot *to)
{
	const struct clock_gap *pair = map_get(pairs, (uintptr_t)from->id, (uintptr_t)to->id);

	if (!pair || from->error > (uint64_t)FARTHEST || llabs(from->ahead) > FARTHEST ||
	    (to->reference && to->error <= from->error + pair->skew))
		return;
	to->reference = from->reference;
	to->ahead = from->ahead + (int64_t)pair->offset;
	to->error = from->error + pair->skew;
}

/* The nearest boots first, as each step adds to the error. */
static void spread_from(const struct map *pairs, struct boot *reference)
{
	VECTOR(struct boot *) queue = { 0 };

	reference->reference = *vector_push(&queue) = reference;
	for (size_t i = 0; i < queue.count; i++) {
		const struct boot *from = queue.items[i];

		for (size_t k = 0; k < from->leads.count; k++) {
			struct boot *to = from->leads.items[k]->to;
			bool is_new = !to->reference;

			if (is_new || to->reference == reference)
				reach(pairs, from, to);
			if (is_new && to->reference)
				*vector_push(&queue) = to;
		}
	}
	free(queue.items);
}

static void apply(struct origin *origin, const struct boot *boot)
{
	const struct clock_gap assumed = { origin->analysis->settings.clock_skew, 0 };

	origin->host.fit.boot_id = boot->reference->id;
	origin->host.fit.offset = origin->trace->shift - (uint64_t)boot->ahead;
	origin->host.fit.error = boot->error;
	if (clock_is_better((struct clock_gap){ boot->error, (uint64_t)boot->ahead }, assumed))
		origin->trace->nudge = -boot->ahead;
}

static void compare_anew(void *unused, struct qp *qp)
{
	(void)unused;
	if (qp->far_end.qp)
		qp->far_end.clock = clock_compare(qp->origin, qp->far_end.qp->origin);
}

/* So that the order of the files changes nothing. */
static int compare_boots(const void *left, const void *right)
{
	return strcmp((*(struct boot *const *)left)->id, (*(struct boot *const *)right)->id);
}

static int compare_leads(const void *left, const void *right)
{
	return compare_boots(&(*(struct lead *const *)left)->to,
			     &(*(struct lead *const *)right)->to);
}

static void free_boot(void *boot)
{
	free(((struct boot *)boot)->leads.items);
	free(boot);
}

void clocks_fit(struct origin *const *origins, size_t count)
{
	struct survey survey = { .time.start = UINT64_MAX };

	for (size_t i = 0; i < count; i++) {
		const struct trace *trace = origins[i]->trace;

		if (!origins[i]->host.name)
			continue;
		survey.time.start = min_u64(survey.time.start, job_time(trace, trace->first_time));
		survey.time.end = max_u64(survey.time.end, job_time(trace, trace->last_time));
	}
	for (size_t i = 0; i < count; i++)
		qp_visit_all(origins[i], add_messages, &survey);
	vector_sort(&survey.all, compare_boots);
	for (size_t i = 0; i < survey.all.count; i++) {
		vector_sort(&survey.all.items[i]->leads, compare_leads);
		add_pairs(&origins[0]->analysis->clock_pairs, &survey, survey.all.items[i]);
	}
	for (size_t i = 0; i < survey.all.count; i++)
		if (!survey.all.items[i]->reference)
			spread_from(&origins[0]->analysis->clock_pairs, survey.all.items[i]);
	for (size_t i = 0; i < count; i++) {
		const struct boot *boot =
			map_get(&survey.boots, (uintptr_t)origins[i]->host.boot_id, 0);

		if (boot)
			apply(origins[i], boot);
	}
	for (size_t i = 0; survey.all.count && i < count; i++)
		qp_visit_all(origins[i], compare_anew, NULL);
	map_free(&survey.leads, free);
	map_free(&survey.boots, free_boot);
	free(survey.all.items);
}
