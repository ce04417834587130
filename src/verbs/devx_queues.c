/* The commands that make queues, and say where their rings are. */
#include "verbs/address.h"
#include "verbs/devx.h"
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/object.h"
#include "verbs/pulse.h"
#include "verbs/rings.h"

/* Where each context starts in its command, in bits. */
enum { CQ_CONTEXT = 0x80, QP_CONTEXT = 0xc0, DCT_CONTEXT = 0x80 };
enum { RMP_QUEUE = 0x280, XRQ_QUEUE = 0x480 };

enum { DOORBELL_BYTES = 8, SEND_DOORBELL = 4, SEND_BLOCK = 64, SMALLEST_STRIDE = 16, CQE = 64 };

FIELD(CQ_UMEM_OFFSET, 0x280, 64);
FIELD(CQ_UMEM, 0x2c0, 32);
FIELD(CQ_ENTRY_SIZE, 0x8, 3);
FIELD(CQ_IS_COLLAPSED, 0xb, 1);
FIELD(CQ_IGNORES_OVERRUN, 0xe, 1);
FIELD(CQ_IS_COMPRESSED, 0x11, 1);
FIELD(CQ_DOORBELL_UMEM, 0x20, 32);
FIELD(CQ_LOG_SIZE, 0x63, 5);
FIELD(CQ_DOORBELL, 0x1c0, 64);

FIELD(SRQ_TYPE, 0x0, 4);
FIELD(SRQ_PD, 0x48, 24);
FIELD(SRQ_LOG_STRIDE, 0x10c, 4);
FIELD(SRQ_LOG_SIZE, 0x11b, 5);
FIELD(SRQ_UMEM, 0x160, 32);
FIELD(SRQ_UMEM_OFFSET, 0x180, 64);

enum { SRQ_LINKED = 0 };

FIELD(QP_UMEM_OFFSET, 0x800, 64);
FIELD(QP_UMEM, 0x840, 32);
FIELD(QP_SERVICE, 0x8, 8);
FIELD(QP_PD, 0x28, 24);
FIELD(QP_LOG_RECEIVES, 0x49, 4);
FIELD(QP_LOG_STRIDE, 0x4d, 3);
FIELD(QP_HAS_NO_SENDS, 0x50, 1);
FIELD(QP_LOG_SENDS, 0x51, 4);
FIELD(QP_SEND_CQ, 0x3e8, 24);
FIELD(QP_RECEIVE_CQ, 0x4e8, 24);
FIELD(QP_DOORBELL, 0x500, 64);
FIELD(QP_RECEIVE_TYPE, 0x565, 3);
FIELD(QP_SRQ, 0x568, 24);
FIELD(QP_DOORBELL_UMEM, 0x720, 32);

enum { SERVICE_RC = 0, SERVICE_UC = 1, SERVICE_UD = 2, SERVICE_DCI = 5 };
enum { RECEIVES_OWN = 0, RECEIVES_SHARED = 1 };

FIELD(DCT_CQ, 0x48, 24);
FIELD(DCT_READ, 0x6c, 1);
FIELD(DCT_WRITE, 0x6d, 1);
FIELD(DCT_ATOMIC, 0x6e, 1);
FIELD(DCT_RNR_TIMER, 0x93, 5);
FIELD(DCT_SRQ, 0xa8, 24);
FIELD(DCT_PD, 0xc8, 24);
FIELD(DCT_MTU, 0x145, 3);
FIELD(DCT_PORT, 0x148, 8);
FIELD(DCT_GID_INDEX, 0x168, 8);

static bool is_on_gpu(struct umem ring, struct umem doorbell)
{
	if (ring.memory == MEMORY_HOST && doorbell.memory == MEMORY_HOST)
		return false;
	note(NOTE_RING_ON_GPU);
	return true;
}

void devx_cq_made(const struct creation *made)
{
	const struct bits context = bits_from(made->in, CQ_CONTEXT);
	struct cq_layout layout = { .entries = 1U << bits_get(context, CQ_LOG_SIZE),
				    .entry_size = (uint32_t)CQE
						  << bits_get(context, CQ_ENTRY_SIZE) };
	const struct umem ring =
		devx_memory(made, bits_word(made->in, CQ_UMEM), bits_get(made->in, CQ_UMEM_OFFSET),
			    (uint64_t)layout.entries * layout.entry_size);
	const struct umem doorbell = devx_memory(made, bits_word(context, CQ_DOORBELL_UMEM),
						 bits_get(context, CQ_DOORBELL), DOORBELL_BYTES);

	direct_add(made->verbs, made->handle,
		   &(struct direct_facts){ .kind = DIRECT_CQ, .number = made->number });
	object_made(made->verbs, made->handle,
		    (struct verbs_object){ .kind = OBJECT_CQ, .size = layout.entries });
	layout.buffer = ring.address;
	layout.doorbell = doorbell.address;
	layout.ignores_overrun = bits_get(context, CQ_IGNORES_OVERRUN);
	if (is_on_gpu(ring, doorbell))
		return;
	if (bits_get(context, CQ_IS_COLLAPSED) || bits_get(context, CQ_IS_COMPRESSED))
		note(NOTE_RING_LAYOUT);
	else
		rings_add_cq(made->context, (uintptr_t)made->handle, &layout);
}

void devx_srq_made(const struct creation *made)
{
	bool is_plain = command_of(made->in) == COMMAND_CREATE_RMP;
	const struct bits queue = bits_from(made->in, is_plain ? RMP_QUEUE : XRQ_QUEUE);
	struct direct_facts facts = {
		.kind = DIRECT_SRQ,
		.number = made->number,
		.domain = devx_domain(made, bits_word(queue, SRQ_PD)),
		.receives = { .entries = 1U << bits_get(queue, SRQ_LOG_SIZE),
			      .stride = 1U << bits_get(queue, SRQ_LOG_STRIDE),
			      .is_shared = true },
	};
	const struct umem ring =
		devx_memory(made, bits_word(queue, SRQ_UMEM), bits_get(queue, SRQ_UMEM_OFFSET),
			    (uint64_t)facts.receives.entries * facts.receives.stride);

	/* A failed receive on any other kind is told without its buffer. */
	if (is_plain && bits_get(queue, SRQ_TYPE) == SRQ_LINKED && ring.memory == MEMORY_HOST)
		facts.receives.buffer = ring.address;
	direct_add(made->verbs, made->handle, &facts);
	object_made(made->verbs, made->handle,
		    (struct verbs_object){ .kind = OBJECT_SRQ,
					   .parent = facts.domain.id,
					   .size = facts.receives.entries });
}

static uint32_t type_of(uint32_t service)
{
	switch (service) {
	case SERVICE_RC:
		return QPT_RC;
	case SERVICE_UC:
		return QPT_UC;
	case SERVICE_UD:
		return QPT_UD;
	case SERVICE_DCI:
		return QPT_DCI;
	default:
		return QPT_DRIVER;
	}
}

static uint64_t cq_numbered(const struct creation *made, uint32_t number)
{
	return direct_id(direct_numbered(made->context->device, DIRECT_CQ, number));
}

static struct direct_facts qp_facts(const struct creation *made, uint32_t type, uint32_t pd)
{
	return (struct direct_facts){ .kind = DIRECT_QP,
				      .number = made->number,
				      .qp = { .identity = { .device = made->context->device,
							    .qpn = made->number,
							    .domain = devx_domain(made, pd) },
					      .connection = { .type = type } } };
}

static void take_srq(const struct creation *made, uint32_t number, struct direct_facts *qp,
		     struct qp_rings *rings)
{
	const struct direct_object *srq =
		direct_numbered(made->context->device, DIRECT_SRQ, number);

	if (!srq)
		return;
	qp->qp.identity.srq = direct_id(srq);
	qp->qp.connection.srq_pd = srq->facts.domain.is_imported ? 0 : srq->facts.domain.id;
	rings->receives = srq->facts.receives;
}

/* Its buffer has its own receives, if any, and then its sends. False if it must not be read. */
static bool place_rings(const struct creation *made, bool has_receives, struct qp_rings *rings)
{
	const struct bits context = bits_from(made->in, QP_CONTEXT);
	uint32_t receives = has_receives ? 1U << bits_get(context, QP_LOG_RECEIVES) : 0;
	uint32_t stride = (uint32_t)SMALLEST_STRIDE << bits_get(context, QP_LOG_STRIDE);
	uint32_t sends =
		bits_get(context, QP_HAS_NO_SENDS) ? 0 : 1U << bits_get(context, QP_LOG_SENDS);
	uint64_t before = ((uint64_t)receives * stride + SEND_BLOCK - 1) / SEND_BLOCK * SEND_BLOCK;
	const struct umem ring =
		devx_memory(made, bits_word(made->in, QP_UMEM), bits_get(made->in, QP_UMEM_OFFSET),
			    before + (uint64_t)sends * SEND_BLOCK);
	const struct umem doorbell = devx_memory(made, bits_word(context, QP_DOORBELL_UMEM),
						 bits_get(context, QP_DOORBELL), DOORBELL_BYTES);

	if (receives)
		rings->receives = (struct receive_layout){ ring.address, receives, stride, false };
	rings->sends =
		(struct send_layout){ ring.address ? ring.address + before : 0,
				      doorbell.address ? doorbell.address + SEND_DOORBELL : 0,
				      sends };
	return !is_on_gpu(ring, doorbell);
}

static void begin_qp(const struct creation *made, const struct direct_facts *facts,
		     const struct qp_rings *rings)
{
	direct_add(made->verbs, made->handle, facts);
	connection_record(&facts->qp.identity, &facts->qp.connection);
	pulse_set_up(facts->qp.connection.type == QPT_UD);
	if (rings)
		rings_add_qp(made->context, &facts->qp.identity, &facts->qp.connection, rings);
}

void devx_qp_made(const struct creation *made)
{
	const struct bits context = bits_from(made->in, QP_CONTEXT);
	uint32_t type = type_of(bits_word(context, QP_SERVICE));
	uint64_t receives = bits_get(context, QP_RECEIVE_TYPE);
	struct direct_facts facts = qp_facts(made, type, bits_word(context, QP_PD));
	struct qp_rings rings = { 0 };
	bool is_readable = place_rings(made, receives == RECEIVES_OWN && type != QPT_DCI, &rings);

	facts.qp.identity.send_cq = cq_numbered(made, bits_word(context, QP_SEND_CQ));
	facts.qp.identity.recv_cq = cq_numbered(made, bits_word(context, QP_RECEIVE_CQ));
	if (receives == RECEIVES_SHARED)
		take_srq(made, bits_word(context, QP_SRQ), &facts, &rings);
	if (rings.sends.blocks && !facts.qp.identity.send_cq)
		note(NOTE_UNKNOWN_QUEUE);
	begin_qp(made, &facts, is_readable ? &rings : NULL);
	EMIT(verbs_qp_size, .dev = made->context->device->name, .qpn = made->number,
	     .send_wr = rings.sends.blocks,
	     .recv_wr = receives == RECEIVES_OWN ? rings.receives.entries : 0);
}

/* A DC target is ready as soon as it is made. */
void devx_dct_made(const struct creation *made)
{
	const struct bits context = bits_from(made->in, DCT_CONTEXT);
	struct direct_facts facts = qp_facts(made, QPT_DCT, bits_word(context, DCT_PD));
	struct connection *connection = &facts.qp.connection;
	struct qp_rings rings = { 0 };

	facts.qp.identity.recv_cq = cq_numbered(made, bits_word(context, DCT_CQ));
	take_srq(made, bits_word(context, DCT_SRQ), &facts, &rings);
	connection_record(&facts.qp.identity, connection);
	connection_set_state(connection, QPS_RTR);
	connection_set_port(connection, made->verbs, bits_byte(context, DCT_PORT));
	connection_set_gid_index(connection, made->verbs, bits_byte(context, DCT_GID_INDEX));
	connection->access =
		devx_remote_access(bits_get(context, DCT_READ), bits_get(context, DCT_WRITE),
				   bits_get(context, DCT_ATOMIC));
	connection->min_rnr_timer = bits_byte(context, DCT_RNR_TIMER);
	connection->mtu = mtu_bytes(bits_word(context, DCT_MTU));
	begin_qp(made, &facts, &rings);
}

static void record_end(const struct direct_object *qp)
{
	EMIT(verbs_qp_destroy, .dev = qp->context->device->name, .qpn = qp->facts.number);
}

void devx_qp_ending(const struct direct_object *qp)
{
	rings_end_qp(qp->context->device, qp->facts.number);
	record_end(qp);
}

void devx_qp_stays(const struct direct_object *qp)
{
	connection_record(&qp->facts.qp.identity, &qp->facts.qp.connection);
}

void devx_qps_close(const struct context *context)
{
	pool_for_each(&direct_pool, struct direct_object, object)
		if (object->context == context && object->facts.kind == DIRECT_QP)
			record_end(object);
}
