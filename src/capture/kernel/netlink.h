/* Asks the kernel's RDMA netlink. In a build without libmnl, each question fails and says so. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

struct netlink_device {
	uint32_t index;
	char name[64];
};

struct netlink_devices {
	VECTOR(struct netlink_device) list;
};

struct netlink_region {
	uint32_t id, lkey, rkey;
	uint64_t length;
	int32_t thread;	 /* that registered it; 0 if unknown */
	bool is_kernels; /* then there is no thread */
	char module[32];
};

typedef void netlink_region_visitor(void *context, const struct netlink_region *region);

/* These two give what they could read, even if they then fail. */
int netlink_list_devices(struct netlink_devices *devices, struct error *error);
int netlink_visit_regions(const struct netlink_device *device, netlink_region_visitor *visit,
			  void *context, struct error *error);

/* Whether each device belongs to one network namespace. False if the kernel does not say. */
bool netlink_devices_are_exclusive(void);
