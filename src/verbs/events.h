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

/* Each field of the record that a request fills, and the member that it comes from. */
/* clang-format off */
#define REQUEST_FIELDS(F) \
	F(opcode, opcode) F(wr_id, wr_id) F(posted, posted) F(total, total) \
	F(remote_addr, remote_addr) F(rkey, rkey) F(sges, sges) F(signalled, signalled) \
	F(addr, sge.addr) F(lkey, sge.lkey) F(length, sge.length)
/* clang-format on */

/* `sge` takes the place of the request's first. */
void describe_request(request_record *record, const struct request *request,
		      const struct ibv_sge *sge);
