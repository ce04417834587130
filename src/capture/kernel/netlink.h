/* Asks the kernel's RDMA netlink. In a build without libmnl, each question fails and says so. */
#pragma once

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"

struct netlink_device {
	uint32_t index;
	char name[64];
};

struct netlink_devices {
	VECTOR(struct netlink_device) list;
};

enum netlink_kind { NETLINK_REGIONS, NETLINK_CM_IDS, NETLINK_QPS };

/* What its kind lacks is 0. */
struct netlink_object {
	int32_t thread;	 /* that made it; 0 if unknown */
	bool is_kernels; /* then there is no thread */
	char module[32];

	uint32_t id, lkey, rkey;
	uint64_t length;
	uint32_t port, qpn, peer_qpn, qp_type;
	uint32_t state; /* of a QP or an id, as the kernel numbers them */
	struct address local, peer;
};

typedef void netlink_visitor(void *context, const struct netlink_object *object);

/* These two give what they could read, even if they then fail. */
int netlink_list_devices(struct netlink_devices *devices, struct error *error);
int netlink_visit(const struct netlink_device *device, enum netlink_kind kind,
		  netlink_visitor *visit, void *context, struct error *error);

/* Whether each device belongs to one network namespace. False if the kernel does not say. */
bool netlink_devices_are_exclusive(void);
