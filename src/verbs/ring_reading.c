#include "verbs/ring_reading.h"

#include "mlx5/summary.h"
#include "verbs/notes.h"
#include "verbs/notes_trace.h"
#include "verbs/pulse.h"

#define COPY_FIELD(type, name, ...) .name = summary->name,

static void write_request(void *unused, const struct ring_request_summary *summary)
{
	(void)unused;
	EMIT(rdmatrace_ring_request, FIELDS_rdmatrace_ring_request(COPY_FIELD, ));
}

static void write_counts(const struct ring_summary *summary)
{
	EMIT(rdmatrace_ring, FIELDS_rdmatrace_ring(COPY_FIELD, ));
}

static struct ring_view view_of(const struct qp_life *qp)
{
	struct shared_qp *shared = qp->record.shared;
	struct ring_view view = { .pid = rdmatrace_pid(),
				  .task = own_task(),
				  .qp = shared,
				  .counts = send_counts_load(shared, qp->since) };

	if (!send_ring_count(view.task, shared, &view.counts, rdmatrace_clock()))
		note(NOTE_RING_GONE);
	if (view.counts.is_unrecognised)
		note(NOTE_RING_LAYOUT);
	send_counts_store(shared, READER_TRACER, &view.counts);
	return view;
}

static void tell_trouble(const struct qp_life *qp, const struct cqe *cqe, enum trouble trouble)
{
	struct shared_qp *shared = qp->record.shared;

	/* A flush is news only where nothing else says why the QP failed. */
	if (!shared_get(&shared->since) || shared->told & trouble ||
	    (trouble == TROUBLE_OF_FLUSH && shared->told))
		return;

	struct ring_view view = view_of(qp);

	if (!ring_describe_failure(&view, cqe, write_request, NULL) && trouble == TROUBLE_OF_SEND)
		note(NOTE_RING_LAYOUT);
	shared->told |= trouble;
}

static void take_completion(void *context, const struct cqe *cqe)
{
	const struct cq_rings *cq = context;
	enum trouble trouble = trouble_of(cqe);
	const struct qp_life *qp =
		trouble ? qp_life_of(cq->record.context->device, cqe->qpn) : NULL;
	bool is_flush = trouble == TROUBLE_OF_FLUSH;

	if (!qp || (cqe->may_be_old && (is_flush || cq_may_remember_error(cq->record.shared, cqe))))
		return;
	tell_trouble(qp, cqe, trouble);
	/* Flushes come by the hundred, and would fill the filter. */
	if (!is_flush)
		cq_remember_error(cq->record.shared, cqe);
}

void read_completions(struct cq_rings *cq)
{
	if (!cq)
		return;

	const struct shared_cq *shared = cq->record.shared;
	enum cq_reading reading =
		cq_ring_read(own_task(), &shared->layout, &cq->cursor, take_completion, cq);

	if (reading == CQ_UNREADABLE)
		note(NOTE_RING_GONE);
	if (reading == CQ_COMPRESSED)
		note(NOTE_RING_LAYOUT);
}

void read_completions_of(const struct qp_life *qp)
{
	const struct shared_qp *shared = qp->record.shared;

	read_completions(cq_rings_of(shared->send_cq));
	if (shared->recv_cq != shared->send_cq)
		read_completions(cq_rings_of(shared->recv_cq));
}

void write_ring_counts(struct qp_life *qp)
{
	struct ring_view view = view_of(qp);
	const struct ring_summary summary = ring_summarise(&view);

	/* An estimate may be well above the truth. */
	if (view.counts.verbs_posts &&
	    view.counts.requests > view.counts.verbs_posts * (view.counts.is_estimated ? 2 : 1))
		note(NOTE_POSTED_BOTH_WAYS);
	if (summary.requests || !qp->is_announced)
		write_counts(&summary);
	qp->is_announced = true;
	if (view.qp->type == QPT_UD)
		return;
	shared_raise(&own_pulse->progress_at, view.counts.last_post);
	shared_raise(&own_pulse->posted_at, view.counts.last_post);
}
