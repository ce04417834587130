/* A QP's state and attributes, whether libibverbs or a firmware command has set them. */
#pragma once

#include "verbs/device.h"
#include "verbs/domain.h"

/* A GID of zeros is none. */
struct connection {
	uint32_t type, state, access, psn, dest_qpn, dest_psn, mtu, qkey;
	uint16_t lid, dest_lid;
	uint64_t srq_pd;
	uint8_t port, timeout, retry_cnt, rnr_retry, min_rnr_timer;
	uint8_t rd_atomic, dest_rd_atomic, gid_index;
	bool is_ethernet;
	union ibv_gid gid, dest_gid;
};

/* What never changes. The queues go by the ids of their verbs_object events. */
struct qp_identity {
	const struct device *device;
	uint32_t qpn;
	struct domain domain;
	uint64_t srq, send_cq, recv_cq;
};

void connection_set_state(struct connection *to, uint32_t state);
/* These two ask the device for the port's own address. */
void connection_set_port(struct connection *to, struct ibv_context *verbs, uint8_t port);
void connection_set_gid_index(struct connection *to, struct ibv_context *verbs, uint8_t index);

void connection_record(const struct qp_identity *qp, const struct connection *link);
