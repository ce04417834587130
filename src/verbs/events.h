/* The tracepoints, and how a request becomes a record, whether it is written or parked. */
#pragma once

#include "verbs/trace.h"

/* Out of line, to keep their values off the stack of a post. */
void record_refill(const struct queue *queue, uint64_t empty_since);
void record_receives(const struct queue *queue);
/* For the holder of `posting`, on a receive that is longer than any before. */
void record_room(struct queue *queue, uint64_t room);
/* For the holder of `polling`: that QP has taken a shared queue's last receive. */
void record_drought(struct queue *queue, uint32_t qpn, uint64_t time);

typedef RDMATRACE_ENTRY(verbs, verbs_request) request_record;

void describe_outcome(request_record *record, const struct device *device,
		      const struct outcome *outcome);

static inline void describe_request(request_record *record, const struct request *request,
				    const struct ibv_sge *sge)
{
	record->opcode = request->opcode;
	record->wr_id = request->wr_id;
	record->posted = request->posted;
	record->addr = sge->addr;
	record->total = request->total;
	record->remote_addr = request->remote_addr;
	record->lkey = sge->lkey;
	record->length = sge->length;
	record->rkey = request->rkey;
	record->sges = request->sges;
	record->signalled = request->signalled;
}
