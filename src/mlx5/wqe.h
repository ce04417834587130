/* One work request, as the NIC reads it. */
#pragma once

#include "mlx5/shared.h"

enum { BLOCK_BYTES = 64, SEGMENT_BYTES = 16, MOST_SEGMENTS = 63, MOST_WQE_BLOCKS = 16 };

struct data_segment {
	uint64_t address;
	uint32_t lkey, length;
};

struct wqe {
	uint16_t index;
	uint32_t blocks;
	enum opcode opcode;
	bool is_signalled, is_message;
	uint32_t rkey;
	uint64_t remote_address, total;
	struct dc_target to;
	uint32_t sges;
	struct data_segment segments[MOST_SEGMENTS];
};

/* Of the WQE that starts in this block, if it is that QP's and has that index; else 0. */
uint32_t wqe_blocks(const uint8_t *block, uint32_t qpn, uint16_t index);

/* `bytes` has all those blocks. False if the segments do not fit the opcode. */
bool wqe_decode_send(const uint8_t *bytes, const struct shared_qp *qp, struct wqe *wqe);

void wqe_decode_receive(const uint8_t *bytes, size_t size, struct wqe *wqe);
