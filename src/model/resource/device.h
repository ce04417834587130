/* What each device of a recording allows, and the state and addresses of its ports. */
#pragma once

#include "model/core/origin.h"
#include "schema/objects.h"

struct gid {
	uint32_t index;
	const char *text; /* interned */
	uint32_t type;	  /* enum gid_type */
};

struct port {
	uint32_t number, state;
	bool is_ethernet, needs_grh;
	uint32_t lid;
	uint32_t max_mtu, active_mtu, longest_message; /* in bytes */
	uint32_t rate;				       /* in Mb/s; 0 if unknown */
	uint32_t pkey_entries, gid_entries;
	int32_t gids_in_use; /* -1 if unknown */
	VECTOR(struct gid) gids;
};

#define LIMIT_MEMBER(unused, name, example) uint32_t name;

/* A count of 0 is unknown, or a feature that the device lacks. */
struct limits {
	DEVICE_LIMITS(LIMIT_MEMBER, )
	uint32_t comp_vectors;
	bool is_iwarp;

	const char *firmware; /* NULL if unknown */
	uint32_t vendor, part;
	bool has_memlock; /* of the process that opened it; UINT64_MAX is no limit */
	uint64_t memlock;
};

struct device {
	const char *name;
	struct limits limits;
	VECTOR(struct port) ports;
};

struct device_state {
	struct map by_name; /* visit this with map_for_each() */
};

static inline struct device_state *device_in(const struct origin *origin)
{
	return origin->state[MODEL_device];
}

void device_described(struct origin *origin, const char *name, const struct limits *limits);
/* Its GIDs are left out, and follow. */
void device_port_described(struct origin *origin, const char *name, const struct port *port);
void device_gid_described(struct origin *origin, const char *name, uint32_t port, struct gid gid);

/* Each takes NULL, and gives NULL for what the recording does not have. */
const struct device *device_find(const struct origin *origin, const char *name);
const struct port *device_port(const struct device *device, uint64_t number);
const struct gid *port_gid(const struct port *port, uint64_t index);

static inline bool port_lists_all_gids(const struct port *port)
{
	return port && port->gids_in_use == (int64_t)port->gids.count;
}

static inline bool gid_is_ipv4(const char *text)
{
	return !strncmp(text, "::ffff:", strlen("::ffff:"));
}

/* Such as "0 (fe80::1, RoCE v2) and 1 (::ffff:192.0.2.1, RoCE v2)", or "none". */
void port_list_gids(struct buf *out, const struct port *port);
const char *gid_type_words(uint32_t type);
