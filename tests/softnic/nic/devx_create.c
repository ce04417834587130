/* The commands that make keys, CQs, shared receive queues, QPs and DC targets. */
#include <inttypes.h>

#include "devx.h"
#include "layout.h"
#include "mkey.h"
#include "qp.h"
#include "system.h"

/* A code for scattering to the CQE counts these in its low four bits. */
enum { SCATTER_UNIT = 32, SCATTER_UNITS_MASK = 0xf };
enum { RECORD = sizeof(uint32_t), TWO_RECORDS = 2 * RECORD };

/* A command names memory by a registered umem and an offset into it. 0 is no address. */
static uint64_t memory(struct object *user, uint32_t id, uint64_t offset, uint64_t size)
{
	const struct umem *umem = object_hold(user, UMEM, id);

	if (!umem || size > umem->length || offset > umem->length - size)
		return 0;
	return umem->addr + offset;
}

static unsigned extents_in(const struct command *command)
{
	const uint8_t *in = command->in;

	return prm_get(in + MKC_PART, MKC_MODE) == MODE_MTT ? 0 : prm_get(in, MKEY_ENTRIES);
}

static bool make_mkey(struct object *object, const struct command *command)
{
	const uint8_t *in = command->in, *mkc = in + MKC_PART, *klm = in + KLM_PART;
	struct mkey *mkey = (struct mkey *)object;
	unsigned mode = prm_get(mkc, MKC_MODE);

	mkey->key = object->number << VARIANT_BITS | prm_get(mkc, MKC_VARIANT);
	mkey->pd = prm_get(mkc, MKC_PD);
	mkey->start = prm_get64(mkc, MKC_START);
	mkey->length = prm_get64(mkc, MKC_LENGTH);
	mkey->access = remote_access(prm_get(mkc, MKC_REMOTE_READ), prm_get(mkc, MKC_REMOTE_WRITE),
				     prm_get(mkc, MKC_ATOMIC)) |
		       (prm_get(mkc, MKC_LOCAL_WRITE) ? IBV_ACCESS_LOCAL_WRITE : 0);
	mkey->extents = extents_in(command);
	for (unsigned i = 0; i < mkey->extents; i++, klm += KLM_SIZE)
		mkey->extent[i] =
			(struct extent){ prm_get(klm, KLM_KEY), prm_get64(klm, KLM_ADDRESS),
					 mode == MODE_KSM
						 ? 1ull << prm_get(mkc, MKC_LOG_ENTITY_SIZE)
						 : prm_get(klm, KLM_LENGTH) };
	if (mode == MODE_MTT)
		mkey->host = memory(object, prm_get(in, MKEY_UMEM), prm_get64(in, MKEY_UMEM_OFFSET),
				    mkey->length);
	trace("key %#x is %#" PRIx64 "+%" PRIu64 ", made by DEVX over key %#x", mkey->key,
	      mkey->start, mkey->length, mkey->extents ? mkey->extent[0].key : 0);
	return object_hold(object, PD, mkey->pd) && (mkey->host || mkey->extents);
}

static bool make_cq(struct object *object, const struct command *command)
{
	const uint8_t *in = command->in, *cqc = in + CQC_PART;
	struct cq *cq = (struct cq *)object;

	cq->entries = 1u << prm_get(cqc, CQC_LOG_SIZE);
	cq->entry_size = (uint32_t)sizeof(struct mlx5_cqe64) << prm_get(cqc, CQC_ENTRY_SIZE);
	cq->ignore_overrun = prm_get(cqc, CQC_IGNORE_OVERRUN);
	cq->ring = memory(object, prm_get(in, CQ_UMEM), prm_get64(in, CQ_UMEM_OFFSET),
			  (uint64_t)cq->entries * cq->entry_size);
	cq->doorbell = memory(object, prm_get(cqc, CQC_DOORBELL_UMEM), prm_get64(cqc, CQC_DOORBELL),
			      TWO_RECORDS);
	if (!cq->ring || !cq->doorbell || prm_get(cqc, CQC_ENTRY_SIZE) > 1 ||
	    prm_get(cqc, CQC_COLLAPSED))
		return false;
	cq_start(cq);
	return true;
}

static bool make_srq(struct object *object, const struct command *command)
{
	const uint8_t *wq = (const uint8_t *)command->in + WQ_PART;
	struct receive_queue *queue = &((struct srq *)object)->queue;

	queue->entries = 1u << prm_get(wq, WQ_LOG_SIZE);
	queue->stride = 1u << prm_get(wq, WQ_LOG_STRIDE);
	queue->linked = prm_get(wq, WQ_TYPE) == WQ_LINKED;
	queue->pd = prm_get(wq, WQ_PD);
	queue->ring = memory(object, prm_get(wq, WQ_UMEM), prm_get64(wq, WQ_UMEM_OFFSET),
			     (uint64_t)queue->entries * queue->stride);
	queue->doorbell =
		memory(object, prm_get(wq, WQ_DOORBELL_UMEM), prm_get64(wq, WQ_DOORBELL), RECORD);
	return prm_get(wq, WQ_TYPE) <= WQ_CYCLIC && queue->ring && queue->doorbell &&
	       object_hold(object, PD, queue->pd);
}

static uint32_t scatter_limit(const struct cq *cq, uint32_t code)
{
	return cq ? MIN(SCATTER_UNIT * (code & SCATTER_UNITS_MASK), cq_inline_room(cq)) : 0;
}

static bool place_queues(struct qp *qp, const uint8_t *in)
{
	const uint8_t *qpc = in + QPC_PART;
	uint64_t buffer, doorbell;

	if (prm_get(qpc, QPC_RQ_TYPE) == RQ_OWN && qp->service != DCI) {
		qp->rq.entries = 1u << prm_get(qpc, QPC_LOG_RQ_SIZE);
		qp->rq.stride = (uint32_t)WQE_UNIT << prm_get(qpc, QPC_LOG_RQ_STRIDE);
	}
	qp->sq.blocks = prm_get(qpc, QPC_NO_SQ) ? 0 : 1u << prm_get(qpc, QPC_LOG_SQ_SIZE);
	buffer = memory(&qp->object, prm_get(in, QP_UMEM), prm_get64(in, QP_UMEM_OFFSET),
			qp_buffer_size(qp));
	doorbell = memory(&qp->object, prm_get(qpc, QPC_DOORBELL_UMEM),
			  prm_get64(qpc, QPC_DOORBELL), TWO_RECORDS);
	qp_place(qp, buffer, doorbell);
	return buffer && doorbell;
}

static enum service service_of(uint32_t code)
{
	switch (code) {
	case SERVICE_RC:
		return RC;
	case SERVICE_UC:
		return UC;
	case SERVICE_UD:
		return UD;
	case SERVICE_DCI:
		return DCI;
	default:
		return NO_SERVICE;
	}
}

static bool make_qp(struct object *object, const struct command *command)
{
	const uint8_t *qpc = (const uint8_t *)command->in + QPC_PART;
	struct qp *qp = (struct qp *)object;

	qp->service = service_of(prm_get(qpc, QPC_SERVICE));
	if (qp->service == NO_SERVICE)
		return false;
	qp->pd = prm_get(qpc, QPC_PD);
	qp->user_index = prm_get(qpc, QPC_USER_INDEX);
	qp->send_cq = object_hold(object, CQ, prm_get(qpc, QPC_SEND_CQ));
	qp->recv_cq = object_hold(object, CQ, prm_get(qpc, QPC_RECEIVE_CQ));
	if (qp->service == RC)
		qp->message_in_cqe = scatter_limit(qp->recv_cq, prm_get(qpc, QPC_SCATTER_TO_CQE));
	qp->answer_in_cqe = scatter_limit(qp->send_cq, prm_get(qpc, QPC_ANSWER_TO_CQE));
	if (prm_get(qpc, QPC_RQ_TYPE) == RQ_SHARED &&
	    !(qp->srq = object_hold(object, SRQ, prm_get(qpc, QPC_SRQ))))
		return false;
	return qp->send_cq && (qp->recv_cq || qp->service == DCI) &&
	       object_hold(object, PD, qp->pd) && place_queues(qp, command->in);
}

static bool make_dct(struct object *object, const struct command *command)
{
	const uint8_t *dctc = (const uint8_t *)command->in + DCTC_PART;
	struct qp *qp = (struct qp *)object;

	qp->service = DCT;
	qp->state = IBV_QPS_RTR;
	qp->pd = prm_get(dctc, DCTC_PD);
	qp->user_index = prm_get(dctc, DCTC_USER_INDEX);
	qp->dc_key = prm_get64(dctc, DCTC_ACCESS_KEY);
	qp->attr.min_rnr_timer = (uint8_t)prm_get(dctc, DCTC_MIN_RNR_NAK);
	qp->attr.qp_access_flags = remote_access(
		prm_get(dctc, DCTC_READ), prm_get(dctc, DCTC_WRITE), prm_get(dctc, DCTC_ATOMIC));
	qp->recv_cq = object_hold(object, CQ, prm_get(dctc, DCTC_CQ));
	qp->srq = object_hold(object, SRQ, prm_get(dctc, DCTC_SRQ));
	qp->message_in_cqe = scatter_limit(qp->recv_cq, prm_get(dctc, DCTC_SCATTER_TO_CQE));
	return qp->recv_cq && qp->srq && object_hold(object, PD, qp->pd);
}

int devx_create(struct command *command, uint32_t *handle)
{
	static const struct maker {
		enum opcode opcode;
		enum kind kind;
		size_t size;
		bool (*make)(struct object *object, const struct command *command);
	} makers[] = {
		{ CREATE_MKEY, MKEY, sizeof(struct mkey), make_mkey },
		{ CREATE_CQ, CQ, sizeof(struct cq), make_cq },
		{ CREATE_RMP, SRQ, sizeof(struct srq), make_srq },
		{ CREATE_QP, QP, sizeof(struct qp), make_qp },
		{ CREATE_DCT, QP, sizeof(struct qp), make_dct },
	};
	const struct maker *maker = makers;
	struct object *object;
	size_t extents;

	while (maker->opcode != prm_get(command->in, IN_OPCODE))
		if (++maker == makers + COUNT(makers))
			return devx_refuse(command, STATUS_BAD_OPCODE);
	extents = maker->kind == MKEY ? extents_in(command) : 0;
	if (extents && KLM_PART + extents * KLM_SIZE > command->in_size)
		return devx_refuse(command, STATUS_BAD_PARAMETER);
	object = object_new(maker->kind, maker->size + extents * sizeof(struct extent),
			    command->context);
	if (!object)
		return ENOMEM;
	object->devx = true;
	if (!maker->make(object, command)) {
		object_destroy(object);
		return devx_refuse(command, STATUS_BAD_PARAMETER);
	}
	prm_set(command->out, OUT_NUMBER, *handle = object->number);
	return 0;
}
