/* Reads WQEs out of the program's rings, and moves data through their segments. */
#pragma once

#include "device.h"
#include "layout.h"
#include "mkey.h"
#include "packet.h"
#include "qp.h"

struct segment {
	struct extent extent;
	uint8_t *immediate; /* The data is in the WQE. */
};

struct segments {
	unsigned count;
	uint64_t length;
	struct segment at[MAX_SEND_WQE / WQE_UNIT];
};

struct wqe {
	_Alignas(uint64_t) uint8_t bytes[MAX_SEND_WQE];
	uint8_t opcode, flags;
	uint32_t imm, rkey, atomic_size;
	uint64_t raddr;
	struct mlx5_wqe_av av;
	struct atomic atomic;
	struct segments data;
};

/* Reads the oldest send WQE. It is false for one that is malformed, or that we do not know. */
bool wqe_read_send(const struct qp *qp, struct wqe *wqe);
void wqe_read_receive(const struct qp *qp, uint16_t index, struct segments *list);
/* Copies a stretch of the message. */
enum failure segments_access(const struct segments *list, uint32_t pd, uint64_t offset,
			     uint64_t size, enum direction way, void *data);
