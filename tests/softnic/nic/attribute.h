/* The attributes of one uverbs ioctl. One that is missing reads as empty, and ignores a write. */
#pragma once

#include <rdma/rdma_user_ioctl_cmds.h>

#include "object.h"

struct call {
	int fd;
	struct ib_uverbs_ioctl_hdr *header;
};

struct ib_uverbs_attr *attribute(struct call call, uint16_t id);
/* The rest of the room is zeroed. */
void attribute_get(struct call call, uint16_t id, void *to, size_t room);
uint64_t attribute_number(struct call call, uint16_t id);
struct object *attribute_object(struct call call, enum kind kind, uint16_t id);
void attribute_put(struct call call, uint16_t id, const void *from, size_t size);
void attribute_put_number(struct call call, uint16_t id, uint64_t value);
