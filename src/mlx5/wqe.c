#include "mlx5/wqe.h"

#include "mlx5/bytes.h"

/* Offsets in bytes, within the control, address, remote and data segments. */
enum { CONTROL_INDEX = 1, CONTROL_OPCODE = 3, CONTROL_QPN = 4 };
enum { CONTROL_SIZE = 7, CONTROL_FLAGS = 11 };
enum { ADDRESS_FORM = 8, ADDRESS_QPN = 9, ADDRESS_LID = 14, ADDRESS_GRH = 28, ADDRESS_GID = 32 };
enum { REMOTE_ADDRESS = 0, REMOTE_KEY = 8 };
enum { DATA_LENGTH = 0, DATA_KEY = 4, DATA_ADDRESS = 8, INLINE_HEADER = 4 };

enum { SIZE_MASK = 0x3f, FLAG_SIGNALLED = 0x08, FORM_LONG = 0x80, HAS_GRH = 0x40 };
enum { LONG_ADDRESS_BYTES = 48, END_OF_LIST_KEY = 0x100 };
#define LENGTH_IS_INLINE (UINT32_C(1) << 31)

enum part { HAS_DATA = 1, HAS_REMOTE = 2, HAS_OPERANDS = 4, IS_MESSAGE = 8 };

struct form {
	uint8_t code;
	enum opcode opcode;
	unsigned parts;
};

static const struct form forms[] = {
	{ 0x01, OPCODE_SEND_WITH_INVALIDATE, HAS_DATA | IS_MESSAGE },
	{ 0x08, OPCODE_WRITE, HAS_DATA | HAS_REMOTE },
	{ 0x09, OPCODE_WRITE_WITH_IMMEDIATE, HAS_DATA | HAS_REMOTE | IS_MESSAGE },
	{ 0x0a, OPCODE_SEND, HAS_DATA | IS_MESSAGE },
	{ 0x0b, OPCODE_SEND_WITH_IMMEDIATE, HAS_DATA | IS_MESSAGE },
	{ 0x10, OPCODE_READ, HAS_DATA | HAS_REMOTE },
	{ 0x11, OPCODE_COMPARE_AND_SWAP, HAS_DATA | HAS_REMOTE | HAS_OPERANDS },
	{ 0x12, OPCODE_FETCH_AND_ADD, HAS_DATA | HAS_REMOTE | HAS_OPERANDS },
	/* Their masked forms, with which UCX also swaps and does its 32-bit and bitwise atomics. */
	{ 0x14, OPCODE_COMPARE_AND_SWAP, HAS_DATA | HAS_REMOTE | HAS_OPERANDS },
	{ 0x15, OPCODE_FETCH_AND_ADD, HAS_DATA | HAS_REMOTE | HAS_OPERANDS },
};

/* Of any other, such as a no-op or a key's update, only the control segment is read. */
static struct form form_of(uint8_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (forms[i].code == code)
			return forms[i];
	return (struct form){ code, OPCODE_DRIVERS_OWN, 0 };
}

static size_t size_of(const uint8_t *control)
{
	return (size_t)(control[CONTROL_SIZE] & SIZE_MASK) * SEGMENT_BYTES;
}

uint32_t wqe_blocks(const uint8_t *block, uint32_t qpn, uint16_t index)
{
	if (big_endian(block + CONTROL_INDEX, 2) != index ||
	    big_endian(block + CONTROL_QPN, 3) != qpn)
		return 0;
	return (uint32_t)((size_of(block) + BLOCK_BYTES - 1) / BLOCK_BYTES);
}

/* Returns the segment's size, which may be more than is `left`. */
static size_t take_address(const uint8_t *segment, size_t left, bool is_ethernet,
			   struct dc_target *to)
{
	size_t size =
		left && segment[ADDRESS_FORM] & FORM_LONG ? LONG_ADDRESS_BYTES : SEGMENT_BYTES;

	if (size > left)
		return size;
	to->qpn = (uint32_t)big_endian(segment + ADDRESS_QPN, 3);
	/* RoCE has a UDP port in this place. */
	to->lid = is_ethernet ? 0 : (uint16_t)big_endian(segment + ADDRESS_LID, 2);
	if (size == LONG_ADDRESS_BYTES && (is_ethernet || segment[ADDRESS_GRH] & HAS_GRH))
		memcpy(to->gid, segment + ADDRESS_GID, sizeof(to->gid));
	return size;
}

static struct data_segment segment_at(const uint8_t *bytes)
{
	return (struct data_segment){ .address = big_endian(bytes + DATA_ADDRESS, 8),
				      .lkey = (uint32_t)big_endian(bytes + DATA_KEY, 4),
				      .length = (uint32_t)big_endian(bytes + DATA_LENGTH, 4) };
}

static bool take_data(const uint8_t *bytes, size_t at, size_t size, struct wqe *wqe)
{
	while (at < size) {
		struct data_segment segment = segment_at(bytes + at);
		size_t length = segment.length & ~LENGTH_IS_INLINE;

		wqe->total += length;
		if (segment.length & LENGTH_IS_INLINE) {
			at += (INLINE_HEADER + length + SEGMENT_BYTES - 1) / SEGMENT_BYTES *
			      SEGMENT_BYTES;
		} else {
			wqe->segments[wqe->sges++] = segment;
			at += SEGMENT_BYTES;
		}
	}
	return at == size;
}

/* The segments are left as they are: most WQEs are only counted. */
static void clear(struct wqe *wqe)
{
	memset(wqe, 0, offsetof(struct wqe, segments));
}

bool wqe_decode_send(const uint8_t *bytes, const struct shared_qp *qp, struct wqe *wqe)
{
	const struct form form = form_of(bytes[CONTROL_OPCODE]);
	size_t size = size_of(bytes), at = SEGMENT_BYTES;

	clear(wqe);
	wqe->index = (uint16_t)big_endian(bytes + CONTROL_INDEX, 2);
	wqe->blocks = (uint32_t)((size + BLOCK_BYTES - 1) / BLOCK_BYTES);
	wqe->opcode = form.opcode;
	wqe->is_signalled = bytes[CONTROL_FLAGS] & FLAG_SIGNALLED;
	wqe->is_message = form.parts & IS_MESSAGE;
	if (!form.parts || !size)
		return size;
	if (qp->type == QPT_UD || qp->type == QPT_DCI)
		at += take_address(bytes + at, size - at, qp->is_ethernet, &wqe->to);
	/* A Write of nothing, as in a keep-alive, may leave the remote segment out. */
	if (form.parts & HAS_REMOTE && at < size) {
		wqe->remote_address = big_endian(bytes + at + REMOTE_ADDRESS, 8);
		wqe->rkey = (uint32_t)big_endian(bytes + at + REMOTE_KEY, 4);
		at += SEGMENT_BYTES;
	}
	/* However long an atomic's operands are, one data segment follows them. */
	if (form.parts & HAS_OPERANDS && at + 2 * (size_t)SEGMENT_BYTES > size)
		return false;
	return take_data(bytes, form.parts & HAS_OPERANDS ? size - SEGMENT_BYTES : at, size, wqe);
}

void wqe_decode_receive(const uint8_t *bytes, size_t size, struct wqe *wqe)
{
	clear(wqe);
	wqe->opcode = OPCODE_RECEIVE;
	for (size_t at = 0; at + SEGMENT_BYTES <= size && wqe->sges < MOST_SEGMENTS;
	     at += SEGMENT_BYTES) {
		struct data_segment segment = segment_at(bytes + at);

		if (!segment.length || segment.lkey == END_OF_LIST_KEY)
			return;
		wqe->segments[wqe->sges++] = segment;
		wqe->total += segment.length;
	}
}
