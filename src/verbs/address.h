/* Addresses and paths, as events have them. */
#pragma once

#include <arpa/inet.h>

#include "verbs/real.h"

struct address_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

static inline bool has_gid(const union ibv_gid *gid)
{
	return gid->global.subnet_prefix || gid->global.interface_id;
}

/* Each is "-" if there is none. */
struct address_text gid_text(const union ibv_gid *gid);
struct address_text socket_text(const struct sockaddr *address);

struct path_text {
	char text[192];
};

/* The arguments of a refusal that are in a struct ibv_ah_attr. */
struct path_text path_text(const struct ibv_ah_attr *path);

/* 0 for a value that is none of enum ibv_mtu. */
static inline uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128U << mtu : 0;
}
