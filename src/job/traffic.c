#include "job/traffic.h"

#include "model/qp/qp.h"

struct senders {
	VECTOR(const struct qp *) qps;
};

/* A run of them that have the same two ends. */
struct run {
	const struct qp **qps;
	size_t count;
	uint64_t requests, bytes;
};

struct runs {
	VECTOR(struct run) list;
};

static void add_sender(void *context, struct qp *qp)
{
	if (qp->traffic && qp->traffic->counts.requests)
		*vector_push(&((struct senders *)context)->qps) = qp;
}

static int compare_owners(const struct qp *a, const struct qp *b)
{
	int order = compare_u64(process_place(a->owner)->rank, process_place(b->owner)->rank);

	if (!order)
		order = compare_u64((uint32_t)a->setup.process, (uint32_t)b->setup.process);
	return order || a->origin == b->origin
		       ? order
		       : strcmp(a->origin->trace->name, b->origin->trace->name);
}

static const struct qp *receiver_of(const struct qp *qp)
{
	const struct qp *far = qp->far_end.qp;

	return far && far->owner && !qp->traffic->sampling.has_many_peers ? far : NULL;
}

static const char *address_of(const struct qp *qp)
{
	return qp->life.object.peer && qp->setup.is_connected ? qp->life.object.peer : "";
}

static int compare_ends(const struct qp *a, const struct qp *b)
{
	int order = compare_owners(a, b);

	if (!order)
		order = !receiver_of(a) - !receiver_of(b);
	if (order)
		return order;
	return receiver_of(a) ? compare_owners(receiver_of(a), receiver_of(b))
			      : strcmp(address_of(a), address_of(b));
}

static int compare_qps(const void *left, const void *right)
{
	const struct qp *a = *(const struct qp *const *)left, *b = *(const struct qp *const *)right;
	int order = compare_ends(a, b);

	if (!order)
		order = compare_u64(a->setup.own.qpn, b->setup.own.qpn);
	return order ? order : compare_u64(a->life.start_time, b->life.start_time);
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	if (a->bytes != b->bytes)
		return compare_u64(b->bytes, a->bytes);
	return a->requests != b->requests ? compare_u64(b->requests, a->requests)
	       : a->qps < b->qps	  ? -1
					  : 1;
}

/* Each QP by itself, unless `joins`. The busiest come first. */
static struct runs runs_of(const struct senders *senders, bool joins)
{
	struct runs runs = { 0 };

	for (size_t i = 0; i < senders->qps.count; i++) {
		const struct qp **qp = &senders->qps.items[i];

		if (!i || !joins || compare_ends(qp[-1], *qp))
			*vector_push(&runs.list) = (struct run){ .qps = qp };

		struct run *run = &runs.list.items[runs.list.count - 1];

		run->count++;
		run->requests += (*qp)->traffic->counts.requests;
		run->bytes += (*qp)->traffic->counts.bytes;
	}
	vector_sort(&runs.list, compare_runs);
	return runs;
}

static struct flow flow_of(const struct run *run)
{
	const struct qp *qp = run->qps[0], *peer = receiver_of(qp);
	struct latencies latencies = { 0 };
	struct flow flow = { .from = qp->life.object,
			     .requests = run->requests,
			     .bytes = run->bytes };

	for (size_t i = 0; i < run->count; i++) {
		latencies_add(&latencies, &run->qps[i]->traffic->latencies);
		flow.is_estimated |= run->qps[i]->traffic->sampling.is_estimated;
	}
	flow.median = latencies_percentile(&latencies, 50);
	flow.p99 = latencies_percentile(&latencies, 99);
	object_set_rank(&flow.from, process_place(qp->owner));
	if (peer) {
		flow.to = peer->life.object;
		object_set_rank(&flow.to, process_place(peer->owner));
	} else if (qp->setup.is_connected) {
		flow.to = (struct object){ .has = HAS_QPN,
					   .qpn = qp->setup.peer.qpn,
					   .peer = qp->life.object.peer };
	}
	return flow;
}

void traffic_gather(struct job_traffic *traffic, struct origin *const *origins, size_t count)
{
	struct senders senders = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct traffic_sum *forgotten = &qp_in(origins[i])->forgotten;

		qp_visit_all(origins[i], add_sender, &senders);
		traffic->qps += forgotten->qps;
		traffic->requests += forgotten->requests;
		traffic->bytes += forgotten->bytes;
	}
	vector_sort(&senders.qps, compare_qps);

	struct runs qps = runs_of(&senders, false), peers = runs_of(&senders, true);

	traffic->qps += qps.list.count;
	for (size_t i = 0; i < qps.list.count; i++) {
		traffic->requests += qps.list.items[i].requests;
		traffic->bytes += qps.list.items[i].bytes;
		traffic->is_estimated |= qps.list.items[i].qps[0]->traffic->sampling.is_estimated;
		if (i < TRAFFIC_LISTED)
			*vector_push(&traffic->by_qp) = flow_of(&qps.list.items[i]);
	}
	for (size_t i = 0; i < peers.list.count && i < PEERS_LISTED; i++)
		*vector_push(&traffic->by_peer) = flow_of(&peers.list.items[i]);
	free(qps.list.items);
	free(peers.list.items);
	free(senders.qps.items);
}

void traffic_free(struct job_traffic *traffic)
{
	free(traffic->by_qp.items);
	free(traffic->by_peer.items);
}
