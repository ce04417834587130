#include "job/ranks/slow.h"
#include "model/silent/pulse.h"

enum { LEAST_REQUESTS = 20, LEAST_WATCHED = 8, LATENCY_FACTOR = 8, SERVICE_FACTOR = 4 };

/* Empty polls are dated by a coarse clock, so only a request this long is sure to be seen pending.
 */
#define SURELY_WATCHED (16 * NS_PER_MS)

struct link_sample {
	struct member *member;
	struct tie *tie;
	uint64_t kind; /* the size of its requests, and whether it leaves the host */
	uint64_t median, count;
	uint64_t service; /* the time for each request, which a deeper queue does not add to */
	uint64_t like;	  /* the median of its kind, if it is slow; else 0 */
};

struct samples {
	VECTOR(struct link_sample) list;
};

static void add_sample(struct samples *samples, struct member *member, struct tie *tie)
{
	const struct traffic *traffic = traffic_or_none(tie->qp);
	uint64_t count = latencies_count(&traffic->latencies);

	if (count < LEAST_REQUESTS || !traffic->counts.requests)
		return;

	/* Up to a page, size makes no difference. */
	uint64_t size = traffic->counts.bytes / count >> 12 | 1;
	bool is_local = tie->peer && !member_skew(member, tie->peer);

	*vector_push(&samples->list) = (struct link_sample){
		.member = member,
		.tie = tie,
		.kind = 2 * (uint64_t)__builtin_clzll(size) + is_local,
		.median = latencies_percentile(&traffic->latencies, 50),
		.count = count,
		.service = traffic->latencies.busy / count,
	};
}

static int compare_samples(const void *left, const void *right)
{
	const struct link_sample *a = left, *b = right;

	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	if (a->median != b->median)
		return compare_u64(a->median, b->median);
	return a->member != b->member
		       ? compare_u64(a->member->index, b->member->index)
		       : compare_u64(a->tie->qp->setup.own.qpn, b->tie->qp->setup.own.qpn);
}

/* A program that polls late makes any link look slow. One that waits after RNR NAKs has its rule.
 */
static bool is_slow(const struct link_sample *sample, const struct link_sample *like)
{
	const struct qp *qp = sample->tie->qp;
	uint64_t watched = qp->traffic->latencies.watched;
	double share = (double)min_u64(sample->median, SURELY_WATCHED / 2) / SURELY_WATCHED;

	return sample->median / LATENCY_FACTOR >= max_u64(like->median, 1) &&
	       sample->service / SERVICE_FACTOR >= like->service &&
	       (sample->service - like->service) * sample->count >=
		       origin_threshold(qp->origin, MODEL_pulse, PULSE_SLOW_PEER) &&
	       watched >= LEAST_WATCHED && (double)watched >= share * (double)sample->count &&
	       !qp->waits;
}

static void mark_slow(struct link_sample *kind, size_t count)
{
	const struct link_sample like = kind[(count - 1) / 2];
	size_t slow = 0;

	for (size_t i = 0; i < count; i++)
		slow += is_slow(&kind[i], &like);
	for (size_t i = 0; 3 * slow <= count && i < count; i++) {
		kind[i].like = is_slow(&kind[i], &like) ? like.median : 0;
		kind[i].tie->is_slow = kind[i].like;
	}
}

static bool touches(const struct link_sample *sample, const struct member *member)
{
	return sample->member == member || sample->tie->peer == member;
}

/* The one end that all of them have; NULL if there is none, or there are two. */
static const struct member *common_end(const struct samples *samples,
				       const struct link_sample *worst)
{
	const struct member *ends[] = { worst->member, worst->tie->peer };

	for (size_t i = 0; i < samples->list.count; i++)
		for (size_t end = 0; samples->list.items[i].like && end < 2; end++)
			if (!touches(&samples->list.items[i], ends[end]))
				ends[end] = NULL;
	return ends[0] && ends[1] ? NULL : ends[!ends[0]];
}

static void describe(struct buf *out, const struct link_sample *worst, uint64_t slow,
		     const struct member *common)
{
	const struct qp *qp = worst->tie->qp;

	buf_addf(out, "Requests on QP 0x%x, from ", qp->setup.own.qpn);
	member_describe(out, worst->member);
	buf_adds(out, " to ");
	if (worst->tie->peer)
		member_describe(out, worst->tie->peer);
	else
		buf_addf(out, "QP 0x%x at %s", qp->setup.peer.qpn,
			 qp->life.object.peer ? qp->life.object.peer : "an unknown address");
	buf_addf(out, ", took about %s each, against %s on connections with requests of that size.",
		 show_duration(worst->median).text, show_duration(worst->like).text);
	if (slow > 1)
		buf_addf(out, " %s QPs are that much slower than their like",
			 show_count(slow).text);
	if (slow > 1 && common) {
		buf_adds(out, ", and each has an end at ");
		member_describe(out, common);
	}
	buf_adds(out, slow > 1 ? "." : "");
}

static void report(const struct samples *samples, const struct link_sample *worst)
{
	const struct member *common = common_end(samples, worst);
	const struct qp *qp = worst->tie->qp;
	const struct qp *named = common && common != worst->member ? qp->far_end.qp : qp;
	struct crowd ends = { 0 };
	struct buf text = { 0 };
	uint64_t slow = 0;

	for (size_t i = 0; i < samples->list.count; i++) {
		const struct link_sample *sample = &samples->list.items[i];

		slow += sample->like > 0;
		if (sample->like && !common)
			crowd_add(&ends, sample->member);
		if (sample->like && !common && sample->tie->peer)
			crowd_add(&ends, sample->tie->peer);
	}
	describe(&text, worst, slow, common);
	claim(named->origin,
	      &(struct claim){ .rule = RULE_SLOW_PEER,
			       .cause = "link",
			       .blame = process_identity(named->owner),
			       .is_job_wide = true,
			       .count = slow,
			       .time = max_u64(named->ready_at, 1),
			       .period = { named->ready_at, pulses_of(named->owner)->active_until },
			       .advice = "Look at the error and pause counters of the ports on "
					 "that path, and at their speed.",
			       .object = &named->life.object,
			       .ranks = &ends.ranks,
			       .evidence = &qp->traffic->timed },
	      "%s", buf_string(&text));
	crowd_free(&ends);
	buf_free(&text);
}

bool slow_links_report(const struct team *team)
{
	const struct link_sample *worst = NULL;
	struct samples samples = { 0 };

	for (size_t i = 0; i < team->members.count; i++)
		for (size_t k = 0; k < team->members.items[i]->ties.count; k++)
			add_sample(&samples, team->members.items[i],
				   &team->members.items[i]->ties.items[k]);
	vector_sort(&samples.list, compare_samples);

	struct link_sample *all = samples.list.items;

	for (size_t start = 0, end = 0; start < samples.list.count; start = end) {
		while (end < samples.list.count && all[end].kind == all[start].kind)
			end++;
		mark_slow(all + start, end - start);
	}
	for (size_t i = 0; i < samples.list.count; i++)
		if (all[i].like && (!worst || all[i].median > worst->median))
			worst = &all[i];
	if (worst)
		report(&samples, worst);
	free(all);
	return worst != NULL;
}
