/* Samples of a program's QPs: how each was set up, and what it sent. */
#include "job/diff/gather.h"
#include "model/qp/qp.h"
#include "model/resource/device.h"

static const char *gid_type_of(const struct qp *qp)
{
	const struct port *port =
		device_port(device_find(qp->origin, qp->setup.device), qp->setup.port);
	const struct gid *gid = port_gid(port, qp->setup.gid_index);

	return gid ? gid_type_words(gid->type) : NULL;
}

static void put_sizes(struct setup *setup, const struct qp_sizes *sizes)
{
	setup_put(setup, ATTRIBUTE_SEND_DEPTH, sizes->sends, sizes->sends);
	setup_put(setup, ATTRIBUTE_RECEIVE_DEPTH, sizes->receives, sizes->receives);
	setup_put(setup, ATTRIBUTE_SEND_SGES, sizes->send_sges, sizes->send_sges);
	setup_put(setup, ATTRIBUTE_RECEIVE_SGES, sizes->receive_sges, sizes->receive_sges);
	setup_put(setup, ATTRIBUTE_INLINE, sizes->send_sges, sizes->inline_bytes);
}

/* An attribute is known only once the QP has taken the step that sets it. */
static struct setup setup_of(const struct gathering *gathering, const struct qp *qp)
{
	const struct qp_setup *has = &qp->setup;
	bool answers = qp->ready_at && (has->reliable || has->is_dc_target);
	bool retries = qp->can_send && has->reliable;
	bool has_gid = qp->ready_at && has->has_details && has->own.gid;
	struct setup setup = { 0 };

	setup_put_text(gathering, &setup, ATTRIBUTE_TYPE, has->type);
	setup_put(&setup, ATTRIBUTE_TIMEOUT, retries, has->timeout_code);
	setup_put(&setup, ATTRIBUTE_RETRIES, retries, has->retries);
	setup_put(&setup, ATTRIBUTE_RNR_RETRIES, retries, has->rnr_retries);
	setup_put(&setup, ATTRIBUTE_RNR_TIMER, answers, has->rnr_timer_code);
	setup_put(&setup, ATTRIBUTE_MTU, qp->ready_at && has->mtu, has->mtu);
	setup_put(&setup, ATTRIBUTE_ACCESS, qp->ready_at && !has->is_datagram, has->access);
	setup_put(&setup, ATTRIBUTE_READ_DEPTH, retries && has->has_details, has->read_depth);
	setup_put(&setup, ATTRIBUTE_PEER_READ_DEPTH, answers && has->has_details,
		  has->peer_read_depth);
	setup_put(&setup, ATTRIBUTE_GID_INDEX, has_gid, has->gid_index);
	setup_put_text(gathering, &setup, ATTRIBUTE_GID_TYPE, has_gid ? gid_type_of(qp) : NULL);
	setup_put(&setup, ATTRIBUTE_PORT, has->port, has->port);
	put_sizes(&setup, &qp->sizes);
	setup_put_text(gathering, &setup, ATTRIBUTE_RECEIVE_QUEUE,
		       has->shared_queue ? "shared" : "its own");
	return setup;
}

static uint32_t peer_of(const struct qp *qp)
{
	bool has_many = qp->traffic && qp->traffic->sampling.has_many_peers;

	return qp->setup.is_connected && !has_many ? rank_or_none(&qp->far_end.place) : NO_RANK;
}

#define TYPE_NAME(value, enumerator, name) #name,
static const char *const type_names[] = { QP_TYPES(TYPE_NAME) };

/* A library may start out over datagrams, for as long as its connections take to come up. */
static void note_transport(struct diff_run *run, const struct qp_setup *setup)
{
	for (size_t i = 0; setup->type && !setup->is_datagram && i < ARRAY_SIZE(type_names); i++)
		if (!strcmp(type_names[i], setup->type))
			run->transports |= 1U << i;
}

void gather_transports(const struct gathering *gathering)
{
	struct setup setup = { 0 };
	struct buf names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(type_names); i++)
		if (gathering->run->transports >> i & 1)
			buf_addf(&names, "%s%s", names.length ? " and " : "", type_names[i]);
	setup_put_text(gathering, &setup, ATTRIBUTE_TRANSPORTS,
		       names.length ? buf_string(&names) : NULL);
	gather_setup(gathering, "", NO_RANK, NULL, &setup);
	buf_free(&names);
}

static void gather_flow(const struct gathering *gathering, const struct qp *qp, uint32_t rank)
{
	const struct traffic *traffic = qp->traffic;
	const struct messages *sent = &traffic->counts.sent;
	struct sample *sample =
		gather_sample(gathering, TOPIC_FLOW, "", rank, qp->life.object.created_at);

	sample->peer = peer_of(qp);
	note_transport(gathering->run, &qp->setup);
	sample->count = traffic->counts.requests;
	sample->bytes = traffic->counts.bytes;
	sample->flow.lacks_peer = qp->setup.is_connected && sample->peer == NO_RANK;
	sample->flow.messages = sent->first_at ? sent->count : 0;
	sample->flow.span = sent->first_at ? elapsed(sent->first_at, sent->last_at) : 0;
	sample->flow.latencies = lexicon_copy(&gathering->diff->lexicon, &traffic->latencies,
					      sizeof(traffic->latencies));
}

static void gather_qp(void *context, struct qp *qp)
{
	const struct gathering *gathering = context;

	/* A reset that only comes before a destroy is no further QP. */
	if (!qp->owner || (qp->follows_reset && !qp->ready_at))
		return;

	const struct call_stack *created_at = qp->life.object.created_at;
	const struct setup setup = setup_of(gathering, qp);
	uint32_t rank = rank_or_none(process_place(qp->owner));
	struct sample *sample = gather_setup(gathering, "QP", rank, created_at, &setup);

	sample->peer = peer_of(qp);
	sample->at[STEP_RTR] = gather_locus(gathering, qp->calls.to_rtr);
	sample->at[STEP_RTS] = gather_locus(gathering, qp->calls.to_rts);
	gather_sample(gathering, TOPIC_QP, "", rank, created_at);
	gathering->run->counts_traffic |= qp->traffic != NULL;
	if (qp->traffic && qp->traffic->counts.requests)
		gather_flow(gathering, qp, rank);
}

void gather_qps(const struct gathering *gathering, const struct origin *origin)
{
	struct gathering context = *gathering;

	qp_visit_all(origin, gather_qp, &context);
}
