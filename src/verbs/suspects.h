/* Holds a request against the key table. */
#pragma once

#include "verbs/deferred.h"
#include "verbs/publish.h"
#include "verbs/qp.h"
#include "verbs/seals.h"

/* The first SGE that is wrong, or NULL. */
const struct ibv_sge *wrong_sge(const struct queue *queue, const struct request *request);
/* The one to name for a failure: that, or else the first with a key of a real region. */
const struct ibv_sge *telling_sge(const struct queue *queue, const struct request *request);
/* False if the other end is not in this process. */
bool rkey_is_wrong(const struct qp *qp, const struct request *request);

/* Records the request for each region whose unmapped pages its SGEs are the first to use. */
void check_sges_for_lost_pages(const struct queue *queue, const struct request *request,
			       const struct outcome *outcome, struct deferred *deferred);

/* Likewise for the requests not yet published, and their rkeys. `qp` is NULL for receives. */
void check_for_lost_pages(const struct queue *queue, const struct qp *qp,
			  struct deferred *deferred);

static inline void check_and_publish(struct queue *queue, struct qp *qp, struct deferred *deferred)
{
	if (unlikely(load_relaxed(&stale_regions)))
		check_for_lost_pages(queue, qp, deferred);
	if (qp && unlikely(queue->seals))
		seals_set(qp);
	queue_publish(queue);
}
