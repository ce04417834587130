/* What NICs send each other: a part of a message, or the answer to one. */
#pragma once

#include "common.h"
#include "syndrome.h"

enum { MAX_PAYLOAD = 60 * 1024, SMALLEST_MTU = 256 };
enum verdict { REQUEST, ACK, DROPPED, RNR_NAK, NAK };

/* An add has the bits that no carry leaves in `compare`. */
struct atomic {
	uint64_t swap_add, compare, swap_mask, compare_mask;
};

struct packet {
	enum verdict verdict;
	enum failure failure;
	uint8_t rnr_timer, service, opcode, mtu;
	bool solicited, global;
	uint16_t receive; /* The receive WQE that the message's first part took. */
	uint32_t token;	  /* The answer repeats it. With 0, none is wanted. */
	uint32_t from, to, psn, imm, rkey;
	uint32_t length, offset, size; /* Of the message; of this part. */
	uint32_t carried;	       /* The bytes in `payload`. */
	uint64_t raddr, key;	       /* `key` is a Q_Key or a DC access key. */
	struct atomic atomic;
	uint8_t payload[MAX_PAYLOAD];
};

enum { PACKET_HEADER = offsetof(struct packet, payload) };

static inline uint32_t mtu_bytes(uint8_t mtu)
{
	return (uint32_t)SMALLEST_MTU << mtu >> IBV_MTU_256;
}

/* The sequence number after a message: the wire would have had a packet for each MTU. */
static inline uint32_t psn_after(uint32_t psn, uint32_t length, uint8_t mtu)
{
	return (psn + (length ? (length - 1) / mtu_bytes(mtu) + 1 : 1)) & MASK24;
}
