/* Holds a request against the key table. */
#pragma once

#include "verbs/qp.h"
#include "verbs/regions.h"

/* The first SGE that is wrong, or NULL. */
const struct ibv_sge *wrong_sge(const struct queue *queue, const struct request *request);
/* False if the other end is not in this process. */
bool rkey_is_wrong(const struct qp *qp, const struct request *request);

/* The next SGE that is the first use of a region's unmapped pages, or NULL. */
const struct ibv_sge *sge_on_lost_pages(const struct queue *queue, const struct request *request);

/* Records the requests not yet published that use unmapped pages. `qp` is NULL for receives. */
void check_for_lost_pages(const struct queue *queue, const struct qp *qp);

static inline void check_and_publish(struct queue *queue, const struct qp *qp)
{
	if (unlikely(load_relaxed(&stale_regions)))
		check_for_lost_pages(queue, qp);
	queue_publish(queue);
}
