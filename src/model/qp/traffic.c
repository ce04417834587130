#include "model/qp/traffic.h"

#include "model/qp/qp.h"

static struct traffic *traffic_of(struct qp *qp)
{
	if (!qp->traffic)
		qp->traffic = xcalloc(1, sizeof(*qp->traffic));
	return qp->traffic;
}

/* The recorder's summary may be written after a later one of the tracer's. */
void traffic_counted(struct qp *qp, const struct event *event, const struct traffic_counts *counts)
{
	struct traffic *traffic = qp ? traffic_of(qp) : NULL;

	if (!traffic ||
	    (qp->ended_at && counts->requests + counts->received.count <
				     traffic->counts.requests + traffic->counts.received.count))
		return;
	traffic->counts = *counts;
	evidence_clear(&traffic->counted);
	evidence_add(&traffic->counted, event, "its traffic so far");
}

/* The tracer's summaries have no receives, and may come before older ones of the recorder's. */
void traffic_sampled(struct qp *qp, const struct event *event, struct traffic_counts counts,
		     struct sampling sampling)
{
	const struct traffic *known = qp ? qp->traffic : NULL;

	if (!qp)
		return;
	qp->has_rings = qp->owner->has_rings = true;
	if (!counts.requests && !counts.received.count)
		return;
	if (known && !counts.received.count) {
		counts.received = known->counts.received;
		sampling.knows_unread |= known->sampling.knows_unread;
	}
	if (known && known->counts.requests > counts.requests)
		return;
	qp->origin->program.ring_requests += counts.requests - (known ? known->counts.requests : 0);
	traffic_counted(qp, event, &counts);
	qp->traffic->sampling = sampling;
}

void traffic_timed(struct qp *qp, const struct event *event, const struct latencies *latencies)
{
	struct traffic *traffic = qp ? traffic_of(qp) : NULL;

	if (!traffic || latencies_count(latencies) < latencies_count(&traffic->latencies))
		return;
	traffic->latencies = *latencies;
	evidence_clear(&traffic->timed);
	evidence_add(&traffic->timed, event, "its latencies so far");
}

void traffic_forget(struct traffic_sum *sum, struct traffic *traffic)
{
	if (!traffic)
		return;
	sum->qps += traffic->counts.requests > 0;
	sum->requests += traffic->counts.requests;
	sum->bytes += traffic->counts.bytes;
	evidence_free(&traffic->counted);
	evidence_free(&traffic->timed);
	free(traffic);
}

uint64_t latencies_count(const struct latencies *latencies)
{
	uint64_t count = 0;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		count += latencies->buckets[i];
	return count;
}

void latencies_add(struct latencies *sum, const struct latencies *more)
{
	sum->longest = max_u64(sum->longest, more->longest);
	sum->busy += more->busy;
	sum->watched += more->watched;
	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		sum->buckets[i] += more->buckets[i];
}

uint64_t latencies_percentile(const struct latencies *latencies, unsigned percent)
{
	double place = (double)latencies_count(latencies) * percent / 100;

	for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
		double count = (double)latencies->buckets[i];
		uint64_t end = UINT64_C(1) << (LATENCY_SHIFT + i), start = i ? end / 2 : 0;

		end = min_u64(end, latencies->longest);
		if (count > 0 && place <= count)
			return min_u64(start, end) +
			       (uint64_t)((double)elapsed(start, end) * place / count);
		place -= count;
	}
	return latencies->longest;
}
