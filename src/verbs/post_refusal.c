#include "verbs/post_refusal.h"

#include <inttypes.h>

#include "verbs/due.h"
#include "verbs/events.h"
#include "verbs/proc.h"

/* Many programs post until the queue is full, as their flow control. */
enum { BURST = 16 };
#define INTERVAL NS_PER_S

struct refused_request refused_send(const struct ibv_send_wr *wr, uint32_t sge_limit)
{
	if (!wr || !is_readable(wr, sizeof(*wr)))
		return (struct refused_request){ .opcode = UINT32_MAX, .batch = 1 };
	struct refused_request request = { .opcode = wr->opcode,
					   .sges = wr->num_sge,
					   .remote_addr = wr->wr.rdma.remote_addr,
					   .is_inline = wr->send_flags & IBV_SEND_INLINE,
					   .batch = 1 };
	size_t count = (unsigned)wr->num_sge <= sge_limit ? (size_t)wr->num_sge : 0;

	if (count && wr->sg_list && is_readable(wr->sg_list, count * sizeof(*wr->sg_list)))
		for (size_t i = 0; i < count; i++)
			request.bytes += wr->sg_list[i].length;
	return request;
}

struct refused_request refused_receive(const struct ibv_recv_wr *wr)
{
	return (struct refused_request){ .opcode = OPCODE_RECEIVE,
					 .sges = wr && is_readable(wr, sizeof(*wr)) ? wr->num_sge
										    : 0,
					 .batch = 1 };
}

static struct call call_on(const char *name, const struct queue *queue, bool is_shared)
{
	struct call call = call_begin(name, NULL, is_shared ? (void *)(uintptr_t)queue->srq : NULL);

	call.device = queue->device->name;
	call.qpn = queue->qpn;
	call.aim = "post";
	call.subject = (uintptr_t)queue;
	return call;
}

static bool is_atomic(uint32_t opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static uint32_t count_signalled(struct queue *queue)
{
	if (!queue_lock(queue, &queue->polling))
		return 0;
	uint32_t count = signalled_before(queue, UINT64_MAX);
	lock_drop(&queue->polling);
	return count;
}

void post_refused(const char *name, struct queue *queue, const struct ibv_qp *verbs, int result,
		  struct refused_request request)
{
	struct refusals *refusals = &queue->refusals;
	struct call call = call_on(name, queue, !verbs);
	const struct qp *qp = verbs ? qp_of(verbs) : NULL;
	int error = error_of(result);

	if (!ration_allows(error == ENOMEM ? &refusals->of_room : &refusals->of_others, BURST,
			   INTERVAL, rdmatrace_clock())) {
		refusals->skipped++;
		return;
	}
	uint32_t signalled = count_signalled(queue);
	char target[48] = "", owner[96] = "", held[64] = "";

	if (is_atomic(request.opcode))
		snprintf(target, sizeof(target), ",remote_addr=0x%" PRIx64, request.remote_addr);
	if (qp)
		snprintf(owner, sizeof(owner), ",state=%s,qp_type=%s,max_inline_data=%u",
			 qp_state_name(verbs->state), qp_type_name(verbs->qp_type), qp->max_inline);
	if (!queue->astray)
		snprintf(held, sizeof(held), ",outstanding=%" PRIu64 ",signalled=%u",
			 queue->written - load_relaxed(&queue->head), signalled);
	call_record(&call, error, refusals->skipped,
		    "opcode=%s,num_sge=%" PRId64 ",length=%" PRIu64 ",inline=%d%s accepted=%" PRIu64
		    ",batch=%" PRIu64 ",max_wr=%u,max_sge=%u%s%s",
		    opcode_name(request.opcode), request.sges, request.bytes, request.is_inline,
		    target, request.accepted, request.batch, queue->depth, queue->stated_sges, held,
		    owner);
	refusals->skipped = 0;
	refusals->awaits_retry = true;
	queue_ask_attention(queue);
}

void post_retried(struct queue *queue)
{
	struct call call = call_on("", queue, false);

	queue->refusals.awaits_retry = false;
	call_succeeded(&call);
}

int unfollowed_post_returned(const char *name, const struct ibv_context *verbs, const void *queue,
			     int result)
{
	struct call call = call_begin(name, verbs, queue);

	return call_returned(&call, result, NO_ARGUMENTS);
}
