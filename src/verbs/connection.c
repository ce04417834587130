#include "verbs/connection.h"

#include "verbs/address.h"
#include "verbs/events.h"

void connection_set_state(struct connection *to, uint32_t state)
{
	if (state == IBV_QPS_RESET)
		*to = (struct connection){ .type = to->type, .srq_pd = to->srq_pd };
	to->state = state;
}

void connection_set_port(struct connection *to, struct ibv_context *verbs, uint8_t port)
{
	struct ibv_port_attr attr = { 0 };
	bool is_known = REAL(ibv_query_port)(verbs, port, &attr) == 0;

	to->port = port;
	to->lid = is_known ? attr.lid : 0;
	to->is_ethernet = is_known && attr.link_layer == IBV_LINK_LAYER_ETHERNET;
}

void connection_set_gid_index(struct connection *to, struct ibv_context *verbs, uint8_t index)
{
	to->gid_index = index;
	if (REAL(ibv_query_gid)(verbs, to->port, index, &to->gid) != 0)
		to->gid = (union ibv_gid){ 0 };
}

void connection_record(const struct qp_identity *qp, const struct connection *link)
{
	EMIT(verbs_qp, .dev = qp->device->name, .qpn = qp->qpn, .pd = qp->domain.id, .srq = qp->srq,
	     .srq_pd = link->srq_pd, .type = link->type, .state = link->state,
	     .access = link->access, .port = link->port, .lid = link->lid,
	     .gid = gid_text(&link->gid).text, .psn = link->psn, .dest_qpn = link->dest_qpn,
	     .dest_lid = link->dest_lid, .dest_gid = gid_text(&link->dest_gid).text,
	     .dest_psn = link->dest_psn, .timeout = link->timeout, .retry_cnt = link->retry_cnt,
	     .rnr_retry = link->rnr_retry, .min_rnr_timer = link->min_rnr_timer,
	     .pd_handle = qp->domain.handle, .pd_imported = qp->domain.is_imported,
	     .mtu = link->mtu, .rd_atomic = link->rd_atomic, .dest_rd_atomic = link->dest_rd_atomic,
	     .qkey = link->qkey, .gid_index = link->gid_index, .send_cq = qp->send_cq,
	     .recv_cq = qp->recv_cq, .stack = rdmatrace_stack());
}
