#include "capture/program/ring_watch.h"

#include <errno.h>

#include "base/units.h"
#include "capture/host/host.h"
#include "capture/own/facts.h"

/* A doorbell's counter comes round in 65,536 blocks, so a busy ring is looked at often. */
#define BUSY_INTERVAL (10 * NS_PER_MS)
#define IDLE_INTERVAL (200 * NS_PER_MS)

/* Looks are further apart where they would take more than this part of a CPU. */
enum { CPU_SHARE = 200 };

struct watched_cq {
	struct shared_cq *shared;
	uint64_t since;
	struct cq_cursor cursor;
	struct cq_doorbell doorbell;
	uint64_t overtaken_at;
	bool tells_polls;
	bool is_still; /* nothing came or was polled between the last two looks */
};

struct watched_qp {
	struct shared_qp *shared;
	struct send_counts counts;
	uint64_t received, first_received, last_received, unread;
	uint64_t last_completion;
	uint16_t completed; /* the index of that WQE */
	unsigned told;	    /* enum trouble */
	uint64_t written;   /* what its figures were when they were last written */
};

struct watched_array {
	struct parked parked;
	struct watched_cq *cqs; /* one of the two is NULL */
	struct watched_qp *qps;
};

struct stray {
	struct watched_cq *cq;
	struct cqe cqe;
};

struct look {
	struct ring_watch *watch;
	uint64_t now;
	struct watched_cq *cq;
};

void ring_watch_take_in(struct ring_watch *watch, const struct shared_file *file,
			const struct shared_area *area)
{
	bool has_cqs = area->id == PARKED_CQ_RINGS;
	struct watched_array array = { .parked = parked_map(file, area,
							    has_cqs ? sizeof(struct shared_cq)
								    : sizeof(struct shared_qp)) };

	if (!array.parked.records)
		return;
	if (has_cqs)
		array.cqs = xcalloc(area->count, sizeof(*array.cqs));
	else
		array.qps = xcalloc(area->count, sizeof(*array.qps));
	*vector_push(&watch->arrays) = array;
	watch->task = watch->task ? watch->task : watch->pid;
	watch->is_barred |= !watch->is_visible;
}

/* Any other failure is of one ring, or of a process that is ending. The tracer tells of those. */
static void take_failure(struct ring_watch *watch)
{
	watch->is_barred |= errno == EPERM || errno == ENOSYS || errno == EACCES;
	watch->has_lost_task |= errno == ESRCH;
}

static bool is_current(const struct watched_qp *qp)
{
	return qp->counts.since && qp->counts.since == shared_get(&qp->shared->since);
}

static void count_sends(const struct look *look, struct watched_qp *qp)
{
	struct ring_watch *watch = look->watch;
	struct shared_qp *shared = qp->shared;
	uint64_t since = shared_get(&shared->since), last_post = qp->counts.last_post;

	if (!since)
		return;
	if (since != qp->counts.since)
		*qp = (struct watched_qp){ .shared = shared };
	qp->counts = send_counts_load(shared, since);
	qp->unread = 0;
	if (!send_ring_count(watch->task, shared, &qp->counts, look->now))
		take_failure(watch);
	if (!is_current(qp))
		return;
	send_counts_store(shared, READER_RECORDER, &qp->counts);
	map_put(&watch->qps, shared->device, shared->qpn, qp);
	watch->is_moving |= qp->counts.last_post > last_post;
}

static struct ring_view view_of(const struct ring_watch *watch, const struct watched_qp *qp)
{
	return (struct ring_view){
		.pid = watch->pid, .task = watch->task, .qp = qp->shared, .counts = qp->counts
	};
}

static struct watched_qp *qp_of(const struct look *look, const struct cqe *cqe)
{
	struct watched_qp *qp = map_get(&look->watch->qps, look->cq->shared->device, cqe->qpn);

	return qp && is_current(qp) ? qp : NULL;
}

static void keep_request(void *context, const struct ring_request_summary *request)
{
	struct buf *record = vector_push(&((struct ring_watch *)context)->requests);

	*record = (struct buf){ 0 };
	pack_ring_request(record, request);
}

/* A flush is left to the tracer, which knows whether the program had stopped the QP. */
static void take_error(const struct look *look, struct watched_qp *qp, const struct cqe *cqe)
{
	struct ring_watch *watch = look->watch;
	enum trouble trouble = trouble_of(cqe);
	size_t kept = watch->requests.count;

	if (!trouble || trouble == TROUBLE_OF_FLUSH || (qp->told | qp->shared->told) & trouble ||
	    cq_may_remember_error(look->cq->shared, cqe))
		return;

	struct ring_view view = view_of(watch, qp);

	/* It may have been posted since its ring was counted. */
	send_ring_count(watch->task, qp->shared, &view.counts, look->now);
	ring_describe_failure(&view, cqe, keep_request, watch);
	qp->told |= trouble;
	/* Once the tracer has told of it, the program may have cleared the ring. */
	while (watch->requests.count > kept && (!is_current(qp) || qp->shared->told & trouble))
		buf_free(&watch->requests.items[--watch->requests.count]);
}

static void credit(const struct look *look, struct watched_qp *qp, const struct cqe *cqe)
{
	if (cqe->kind == CQE_RECEIVED) {
		qp->received++;
		qp->first_received = qp->first_received ? qp->first_received : look->now;
		qp->last_received = look->now;
	} else if (cqe->kind == CQE_SENT) {
		/* The streams of a DC initiator complete in any order. */
		if (!qp->last_completion ||
		    (uint16_t)(qp->completed - cqe->index) > qp->shared->sends.blocks)
			qp->completed = cqe->index;
		qp->last_completion = look->now;
	} else {
		take_error(look, qp, cqe);
	}
}

/* Its QP may have been made since this look began, so the next look tries once more. */
static void take_completion(void *context, const struct cqe *cqe)
{
	const struct look *look = context;
	struct watched_qp *qp = qp_of(look, cqe);

	look->cq->is_still = false;
	if (qp)
		credit(look, qp, cqe);
	else
		*vector_push(&look->watch->strays) = (struct stray){ look->cq, *cqe };
}

static void take_strays(struct look *look)
{
	struct ring_watch *watch = look->watch;

	for (size_t i = 0; i < watch->strays.count; i++) {
		const struct stray *stray = &watch->strays.items[i];

		look->cq = stray->cq;
		if (stray->cq->since == shared_get(&stray->cq->shared->since) &&
		    qp_of(look, &stray->cqe))
			credit(look, qp_of(look, &stray->cqe), &stray->cqe);
	}
	watch->strays.count = 0;
}

static void read_completions(struct look *look, struct watched_cq *cq)
{
	struct ring_watch *watch = look->watch;
	uint64_t since = shared_get(&cq->shared->since);
	const struct cq_layout layout = cq->shared->layout;

	if (since != cq->since)
		*cq = (struct watched_cq){ .shared = cq->shared, .since = since };
	if (!since || since != shared_get(&cq->shared->since))
		return;

	uint32_t consumed = cq->doorbell.consumed;

	map_put(&watch->cqs, cq->shared->id, 0, cq);
	look->cq = cq;
	cq->is_still = true;

	enum cq_reading reading =
		cq_ring_read(watch->task, &layout, &cq->cursor, take_completion, look);

	if (reading == CQ_UNREADABLE || !cq_ring_read_doorbell(watch->task, &layout, &cq->doorbell))
		take_failure(watch);
	if (reading != CQ_IN_STEP)
		cq->overtaken_at = look->now;
	watch->is_moving |= !cq->is_still;
	cq->is_still &= reading == CQ_IN_STEP && consumed == cq->doorbell.consumed;
	cq->tells_polls |= !layout.ignores_overrun || cq->doorbell.consumed;
	watch->activity.has_armed |= cq->doorbell.armed != 0;
}

static void take_unpolled(void *context, const struct cqe *cqe)
{
	const struct look *look = context;
	struct watched_qp *qp = cqe->kind == CQE_RECEIVED ? qp_of(look, cqe) : NULL;

	if (!qp)
		return;
	qp->unread++;
	look->watch->activity.leaves_messages |= qp->shared->type != QPT_UD;
}

static void read_unpolled(struct look *look)
{
	struct ring_watch *watch = look->watch;

	map_for_each(look->cq, &watch->cqs) {
		const struct cq_layout layout = look->cq->shared->layout;

		if (look->cq->is_still && look->cq->tells_polls &&
		    look->cq->since == shared_get(&look->cq->shared->since))
			cq_ring_read_unpolled(watch->task, &layout, look->cq->doorbell.consumed,
					      &look->cq->cursor, take_unpolled, look);
	}
}

/* As in traffic_progress(), only an answer to a datagram is progress. */
static void sum_up(struct ring_watch *watch)
{
	struct ring_activity *activity = &watch->activity;
	const struct watched_qp *qp;

	map_for_each(qp, &watch->qps) {
		activity->progress_at = max_u64(activity->progress_at, qp->last_received);
		if (qp->shared->type == QPT_UD)
			continue;
		activity->posted_at = max_u64(activity->posted_at, qp->counts.last_post);
		activity->progress_at = max_u64(activity->progress_at, qp->last_completion);
		activity->has_connections |= qp->counts.last_post || qp->received;
	}
	activity->progress_at = max_u64(activity->progress_at, activity->posted_at);
}

static void look_at_qps(const struct look *look, const struct watched_array *array)
{
	for (size_t i = array->qps ? parked_used(&array->parked) : 0; i--;) {
		array->qps[i].shared = (struct shared_qp *)array->parked.records + i;
		count_sends(look, &array->qps[i]);
	}
}

static void look_at_cqs(struct look *look, const struct watched_array *array)
{
	for (size_t i = array->cqs ? parked_used(&array->parked) : 0; i--;) {
		array->cqs[i].shared = (struct shared_cq *)array->parked.records + i;
		read_completions(look, &array->cqs[i]);
	}
}

/* A process lives on after its first thread has called pthread_exit. */
static void find_other_task(struct ring_watch *watch)
{
	struct host_names tasks = host_list((struct host_files){ "" }, "/proc/%d/task", watch->pid);
	int32_t lost = watch->task;

	for (size_t i = 0; i < tasks.count && watch->task == lost; i++) {
		int32_t task = (int32_t)strtol(tasks.items[i], NULL, 10);

		watch->task = task == watch->pid ? lost : task;
	}
	watch->has_lost_task = false;
	host_names_free(&tasks);
}

void ring_watch_look(struct ring_watch *watch, bool is_forced)
{
	if (!watch->arrays.count || watch->is_barred)
		return;

	struct look look = { watch, monotonic_now(), NULL };

	if (!is_forced && look.now < watch->due_at)
		return;

	uint64_t began = read_clock(CLOCK_THREAD_CPUTIME_ID);

	if (watch->has_lost_task)
		find_other_task(watch);
	map_free(&watch->qps, NULL);
	map_free(&watch->cqs, NULL);
	watch->is_moving = false;
	watch->activity = (struct ring_activity){ .looked_at = look.now,
						  .progress_at = watch->activity.progress_at,
						  .posted_at = watch->activity.posted_at };
	for (size_t i = 0; i < watch->arrays.count; i++)
		look_at_qps(&look, &watch->arrays.items[i]);
	take_strays(&look);
	for (size_t i = 0; i < watch->arrays.count; i++)
		look_at_cqs(&look, &watch->arrays.items[i]);
	read_unpolled(&look);
	sum_up(watch);
	watch->due_at =
		look.now + max_u64(watch->is_moving ? BUSY_INTERVAL : IDLE_INTERVAL,
				   (read_clock(CLOCK_THREAD_CPUTIME_ID) - began) * CPU_SHARE);
}

void ring_watch_write_found(struct ring_watch *watch, struct run_writer *writer, uint64_t now)
{
	for (size_t i = 0; i < watch->requests.count; i++) {
		struct buf *record = &watch->requests.items[i];

		run_writer_add_event(writer, now, record->data, record->length);
		buf_free(record);
	}
	watch->requests.count = 0;
	if (watch->is_barred && !watch->is_barred_told)
		run_writer_add_unavailable(
			writer, "the data path of mlx5 queues between the program's calls",
			"rdmatrace may not read the program's memory, as with ptrace_scope 2 or "
			"in another pid namespace");
	watch->is_barred_told = watch->is_barred;
}

void ring_watch_write_traffic(struct ring_watch *watch, struct run_writer *writer, uint64_t now)
{
	struct watched_qp *qp;

	map_for_each(qp, &watch->qps) {
		struct ring_view view = view_of(watch, qp);
		struct ring_summary summary = ring_summarise(&view);
		const struct watched_cq *cq = map_get(&watch->cqs, qp->shared->recv_cq, 0);
		bool tells_polls = cq && cq->tells_polls;
		const uint64_t figures[] = { summary.requests, qp->received, qp->unread,
					     tells_polls };
		uint64_t mark = hash_bytes(figures, sizeof(figures));

		summary.received = qp->received;
		summary.first_received = qp->first_received;
		summary.last_received = qp->last_received;
		summary.unread = tells_polls ? (int64_t)qp->unread : -1;
		if ((summary.requests || summary.received) && mark != qp->written && is_current(qp))
			run_writer_add_ring(writer, now, &summary);
		qp->written = mark;
	}
}

/* False if its last completion may have been overwritten unseen, or has yet to be looked for. */
static bool knows_completions(const struct ring_watch *watch, const struct watched_qp *qp)
{
	const struct watched_cq *cq = map_get(&watch->cqs, qp->shared->send_cq, 0);

	return cq && qp->counts.last_post < watch->activity.looked_at &&
	       cq->overtaken_at <= max_u64(qp->last_completion, qp->counts.since);
}

void ring_watch_write_outstanding(struct ring_watch *watch, struct run_writer *writer, uint64_t now)
{
	const struct watched_qp *qp;
	struct wqe wqe;

	map_for_each(qp, &watch->qps) {
		uint16_t start = 0;

		if (!qp->counts.requests || qp->counts.verbs_posts || qp->told ||
		    qp->shared->told || !knows_completions(watch, qp))
			continue;
		if (qp->last_completion) {
			if (!send_ring_read(watch->task, qp->shared, qp->completed, &wqe))
				continue;
			start = (uint16_t)(qp->completed + wqe.blocks);
		}
		if (!send_ring_find_signalled(watch->task, qp->shared, start, qp->counts.cursor,
					      &wqe))
			continue;

		struct ring_view view = view_of(watch, qp);
		const struct ring_request_summary request = ring_describe_outstanding(&view, &wqe);

		if (is_current(qp))
			keep_request(watch, &request);
	}
	ring_watch_write_found(watch, writer, now);
}

void ring_watch_free(struct ring_watch *watch)
{
	for (size_t i = 0; i < watch->arrays.count; i++) {
		parked_unmap(&watch->arrays.items[i].parked);
		free(watch->arrays.items[i].cqs);
		free(watch->arrays.items[i].qps);
	}
	for (size_t i = 0; i < watch->requests.count; i++)
		buf_free(&watch->requests.items[i]);
	free(watch->arrays.items);
	free(watch->strays.items);
	free(watch->requests.items);
	map_free(&watch->qps, NULL);
	map_free(&watch->cqs, NULL);
}
