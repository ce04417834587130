#include "verbs/rings.h"

#include "mlx5/bytes.h"
#include "tracepoint/runtime.h"
#include "verbs/notes.h"
#include "verbs/refusal.h"
#include "verbs/ring_reading.h"
#include "verbs/slab.h"
#include "verbs/unwinding.h"

/* With more, a deregistration would cost too much. */
enum { MOST_CQS_AT_RELEASE = 64 };

/* The doorbell record counts blocks in 16 bits. */
enum { MOST_SEND_BLOCKS = 1 << 15, MOST_CQ_ENTRIES = 1 << 24 };

struct kind {
	struct table *table;
	size_t size;
	struct slab slab;
	struct pool pool;
	_Atomic uint32_t live;
};

struct table cq_rings_by_id, qp_lives_by_number;
static struct kind cqs = { &cq_rings_by_id, sizeof(struct cq_rings),
			   .slab = { .id = PARKED_CQ_RINGS,
				     .record_size = sizeof(struct shared_cq) } };
static struct kind qps = { &qp_lives_by_number, sizeof(struct qp_life),
			   .slab = { .id = PARKED_QP_RINGS,
				     .record_size = sizeof(struct shared_qp) } };
static struct lock reading;

static void drop_lock(const bool *is_held)
{
	if (*is_held)
		lock_drop(&reading);
}

/* Returns unless `is_wanted` and the lock can be had. Leaving the block drops it. */
#define HOLD_LOCK_IF(is_wanted)                                  \
	KEEP_ERRNO;                                              \
	const bool is_held __attribute__((cleanup(drop_lock))) = \
		(is_wanted) && lock_take(&reading);              \
	if (!is_held)                                            \
	return

/* NULL, with a note, if there is no memory for it. */
static struct ring_record *add(struct kind *kind, const struct context *context, uint64_t key)
{
	struct ring_record *record = pool_get(&kind->pool, kind->size);

	if (!record)
		return NULL;
	if (record->shared_by != rdmatrace_pid() || !record->shared)
		record->shared = slab_take(&kind->slab);
	record->shared_by = rdmatrace_pid();
	tables_lock();
	if (record->shared) {
		record->context = context;
		table_add(kind->table, &record->entry, key);
		kind->live++;
	} else {
		pool_put(&kind->pool, &record->pooled);
	}
	tables_unlock();
	return record->shared ? record : NULL;
}

static void forget(struct kind *kind, struct ring_record *record)
{
	tables_lock();
	record->context = NULL;
	table_remove(kind->table, &record->entry);
	pool_put(&kind->pool, &record->pooled);
	kind->live--;
	tables_unlock();
}

static bool is_fit_to_read(uint64_t buffer, uint64_t doorbell, bool has_known_shape)
{
	if (!has_known_shape || !buffer || !doorbell)
		note(NOTE_RING_LAYOUT);
	else if (is_device_memory(buffer) || is_device_memory(doorbell))
		note(NOTE_RING_ON_GPU);
	else
		return true;
	return false;
}

static bool is_ring_size(uint32_t count, uint32_t most)
{
	return count && !(count & (count - 1)) && count <= most;
}

void rings_add_cq(const struct context *context, uint64_t id, const struct cq_layout *layout)
{
	HOLD_LOCK_IF(!cq_rings_of(id));
	bool has_known_shape = is_ring_size(layout->entries, MOST_CQ_ENTRIES) &&
			       (layout->entry_size == 64 || layout->entry_size == 128);
	struct cq_rings *cq = is_fit_to_read(layout->buffer, layout->doorbell, has_known_shape)
				      ? (struct cq_rings *)add(&cqs, context, id)
				      : NULL;

	if (!cq)
		return;

	struct shared_cq *shared = cq->record.shared;

	cq->cursor = (struct cq_cursor){ 0 };
	shared->id = id;
	shared->device = context->device->number;
	shared->layout = *layout;
	for (size_t i = 0; i < FILTER_WORDS; i++)
		shared_set(&shared->errors_read[i], 0);
	shared_set(&shared->since, rdmatrace_clock());
}

static void end_cq(struct cq_rings *cq)
{
	read_completions(cq);
	shared_set(&((struct shared_cq *)cq->record.shared)->since, 0);
	forget(&cqs, &cq->record);
}

void rings_end_cq(uint64_t id)
{
	HOLD_LOCK_IF(cq_rings_of(id));
	if (cq_rings_of(id))
		end_cq(cq_rings_of(id));
}

static void begin_life(struct qp_life *qp, uint16_t idle_doorbell)
{
	struct shared_qp *shared = qp->record.shared;

	shared->idle_doorbell = idle_doorbell;
	shared->can_send = false;
	shared->told = 0;
	qp->is_announced = false;
	qp->since = rdmatrace_clock();
	shared_set(&shared->since, qp->since);
}

static void take_state(struct qp_life *qp, const struct connection *connection)
{
	struct shared_qp *shared = qp->record.shared;

	shared->is_ethernet = connection->is_ethernet;
	if (connection->state == IBV_QPS_RTS)
		shared->can_send = true;
	/* The report must know that it has no receives to go by. */
	if ((connection->state == IBV_QPS_RTR || connection->state == IBV_QPS_RTS) &&
	    !qp->is_announced)
		write_ring_counts(qp);
}

static bool has_known_wqes(uint32_t type)
{
	return type == QPT_RC || type == QPT_UC || type == QPT_UD || type == QPT_DCI;
}

void rings_add_qp(const struct context *context, const struct qp_identity *identity,
		  const struct connection *connection, const struct qp_rings *rings)
{
	HOLD_LOCK_IF(!qp_life_of(context->device, identity->qpn));
	const struct send_layout *sends = &rings->sends;
	bool has_known_shape =
		has_known_wqes(connection->type) && is_ring_size(sends->blocks, MOST_SEND_BLOCKS);
	struct qp_life *qp =
		!sends->blocks || is_fit_to_read(sends->buffer, sends->doorbell, has_known_shape)
			? (struct qp_life *)add(&qps, context,
						device_key(context->device, identity->qpn))
			: NULL;

	if (!qp)
		return;

	struct shared_qp *shared = qp->record.shared;

	shared->recv_cq = identity->recv_cq;
	shared->send_cq = identity->send_cq;
	shared->verbs_posts = (uintptr_t)rings->verbs_posts;
	shared->sends = *sends;
	shared->receives = rings->receives;
	shared->device = context->device->number;
	shared->qpn = identity->qpn;
	shared->type = connection->type;
	memcpy(shared->dev, context->device->name, sizeof(shared->dev));
	begin_life(qp, 0);
	take_state(qp, connection);
}

static void write_all_of(struct qp_life *qp)
{
	read_completions_of(qp);
	if (qp->is_announced)
		write_ring_counts(qp);
}

static bool is_watched(const struct device *device, uint32_t qpn)
{
	return load_relaxed(&qps.live) && device && qp_life_of(device, qpn);
}

void rings_qp_moving(const struct device *device, uint32_t qpn, uint32_t state)
{
	HOLD_LOCK_IF((state == IBV_QPS_ERR || state == IBV_QPS_RESET) && is_watched(device, qpn));
	struct qp_life *qp = qp_life_of(device, qpn);

	if (!qp)
		return;

	struct shared_qp *shared = qp->record.shared;

	if (state == IBV_QPS_ERR) {
		read_completions_of(qp);
		shared->told |= TROUBLE_OF_FLUSH;
	} else {
		write_all_of(qp);
		shared_set(&shared->since, 0);
	}
}

void rings_qp_moved(const struct device *device, uint32_t qpn, const struct connection *connection)
{
	HOLD_LOCK_IF(is_watched(device, qpn));
	struct qp_life *qp = qp_life_of(device, qpn);
	uint32_t doorbell = 0;

	if (!qp)
		return;

	struct shared_qp *shared = qp->record.shared;

	if (!connection) {
		shared_set(&shared->since, qp->since);
	} else if (connection->state == IBV_QPS_RESET) {
		/* The last flushes of the old life are passed over. */
		read_completions_of(qp);
		peek_word(own_task(), shared->sends.doorbell, &doorbell);
		begin_life(qp, (uint16_t)doorbell);
	} else {
		take_state(qp, connection);
	}
}

static void end_qp(struct qp_life *qp)
{
	write_all_of(qp);
	shared_set(&((struct shared_qp *)qp->record.shared)->since, 0);
	forget(&qps, &qp->record);
}

void rings_end_qp(const struct device *device, uint32_t qpn)
{
	HOLD_LOCK_IF(is_watched(device, qpn));
	if (qp_life_of(device, qpn))
		end_qp(qp_life_of(device, qpn));
}

void rings_look_at_qp(const struct device *device, uint32_t qpn)
{
	HOLD_LOCK_IF(is_watched(device, qpn));
	if (qp_life_of(device, qpn))
		read_completions_of(qp_life_of(device, qpn));
}

static void read_all_completions(void)
{
	pool_for_each(&cqs.pool, struct cq_rings, cq)
		if (cq->record.context)
			read_completions(cq);
}

void rings_look_before_release(void)
{
	HOLD_LOCK_IF(load_relaxed(&qps.live) && load_relaxed(&cqs.live) <= MOST_CQS_AT_RELEASE);
	read_all_completions();
}

void rings_take_stock(void)
{
	enum { ROOM_TO_READ = 8 << 10 };

	/* A crash handler may have a small stack of its own. */
	HOLD_LOCK_IF(load_relaxed(&qps.live) && stack_has_room(ROOM_TO_READ));
	read_all_completions();
	pool_for_each(&qps.pool, struct qp_life, qp)
		if (qp->record.context && qp->is_announced)
			write_ring_counts(qp);
}

void rings_close(const struct context *context)
{
	HOLD_LOCK_IF(load_relaxed(&qps.live) || load_relaxed(&cqs.live));
	pool_for_each(&qps.pool, struct qp_life, qp)
		if (qp->record.context == context)
			end_qp(qp);
	pool_for_each(&cqs.pool, struct cq_rings, cq)
		if (cq->record.context == context)
			end_cq(cq);
}

static void disown(struct kind *kind)
{
	slab_disown(&kind->slab);
	pool_for_each(&kind->pool, struct ring_record, record)
		if (record->context)
			forget(kind, record);
}

void rings_disown(void)
{
	lock_drop(&reading);
	disown(&qps);
	disown(&cqs);
}
