#include "mlx5/cq_ring.h"

#include "mlx5/bytes.h"

/* Offsets in bytes. A CQE is the last 64 bytes of its entry. */
enum { CQE_BYTES = 64, VENDOR_SYNDROME = 54, SYNDROME = 55, QPN = 57, INDEX = 60 };
enum { TYPE_AND_OWNER = 63, OWNER = 0x1, FORMAT = 0xc, FORMAT_COMPRESSED = 0xc };

enum { TYPE_SENT = 0, LAST_RECEIVED_TYPE = 4, TYPE_SEND_ERROR = 13, TYPE_RECEIVE_ERROR = 14 };
enum { TYPE_UNWRITTEN = 15, CHUNK_BYTES = 4096, COUNTER_MASK = 0xffffff };

struct reader {
	int32_t pid;
	const struct cq_layout *ring;
	cqe_visitor *visit;
	void *context;
};

/* UCX makes a CQ of zeros, and marks its entries afterwards. No program has QP 0. */
static bool is_written(const uint8_t *cqe)
{
	return cqe[TYPE_AND_OWNER] >> 4 != TYPE_UNWRITTEN && big_endian(cqe + QPN, 3);
}

static bool is_compressed(const uint8_t *cqe)
{
	return cqe[TYPE_AND_OWNER] >> 4 != TYPE_UNWRITTEN &&
	       (cqe[TYPE_AND_OWNER] & FORMAT) == FORMAT_COMPRESSED;
}

static bool is_of_lap(const uint8_t *cqe, const struct cq_layout *ring, uint32_t number)
{
	return is_written(cqe) && !(cqe[TYPE_AND_OWNER] & OWNER) == !(number & ring->entries);
}

/* Without the owner bit, which a program keeps in place when it moves entries up. */
static uint64_t fingerprint_of(const uint8_t *cqe)
{
	uint64_t hash = cqe[TYPE_AND_OWNER] >> 1;

	for (size_t at = CQE_BYTES / 2; at < CQE_BYTES; at += sizeof(hash))
		hash = (hash ^ hash >> 29 ^ big_endian(cqe + at, min_u64(8, TYPE_AND_OWNER - at))) *
		       UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}

static uint64_t anchor_of(const uint8_t *cqe)
{
	return is_written(cqe) ? fingerprint_of(cqe) << 2 | 2 | (cqe[TYPE_AND_OWNER] & OWNER) : 0;
}

static struct cqe decode(const uint8_t *bytes, bool may_be_old)
{
	unsigned type = bytes[TYPE_AND_OWNER] >> 4;
	struct cqe cqe = { .kind = type == TYPE_SENT		? CQE_SENT
				   : type <= LAST_RECEIVED_TYPE ? CQE_RECEIVED
				   : type == TYPE_SEND_ERROR	? CQE_SEND_ERROR
				   : type == TYPE_RECEIVE_ERROR ? CQE_RECEIVE_ERROR
								: CQE_OTHER,
			   .qpn = (uint32_t)big_endian(bytes + QPN, 3),
			   .index = (uint16_t)big_endian(bytes + INDEX, 2),
			   .may_be_old = may_be_old };

	if (cqe.kind == CQE_SEND_ERROR || cqe.kind == CQE_RECEIVE_ERROR) {
		cqe.syndrome = bytes[SYNDROME];
		cqe.vendor_syndrome = bytes[VENDOR_SYNDROME];
		cqe.fingerprint = fingerprint_of(bytes);
	}
	return cqe;
}

static uint64_t address_of(const struct cq_layout *ring, uint32_t number)
{
	return ring->buffer + (uint64_t)(number & (ring->entries - 1)) * ring->entry_size;
}

static bool read_one(const struct reader *reader, uint32_t number, uint8_t *cqe)
{
	const struct cq_layout *ring = reader->ring;

	return peek(reader->pid, address_of(ring, number) + ring->entry_size - CQE_BYTES, cqe,
		    CQE_BYTES);
}

/*
 * Reads up to `most` entries. In step, it stops at the first that is of another lap. Otherwise it
 * takes them all, since the NIC may be overwriting the oldest just now.
 */
static enum cq_reading read_on(const struct reader *reader, struct cq_cursor *cursor, uint32_t most,
			       bool is_in_step)
{
	const struct cq_layout *ring = reader->ring;
	static uint8_t chunk[CHUNK_BYTES], again[CQE_BYTES];

	/* Most looks find nothing. */
	for (size_t room = 1; most; room = CHUNK_BYTES / ring->entry_size) {
		size_t count = min_u64(min_u64(room, most),
				       ring->entries - (cursor->next & (ring->entries - 1)));

		if (!peek(reader->pid, address_of(ring, cursor->next), chunk,
			  count * ring->entry_size))
			return CQ_UNREADABLE;
		for (size_t i = 1; i <= count; i++, most--) {
			const uint8_t *bytes = chunk + i * ring->entry_size - CQE_BYTES;

			if (is_compressed(bytes))
				return CQ_COMPRESSED;
			if (is_in_step && !is_of_lap(bytes, ring, cursor->next))
				return CQ_IN_STEP;

			struct cqe cqe = decode(bytes, !is_in_step);

			/* An error is read again, as the first copy may have been half written. */
			if (cqe.fingerprint && read_one(reader, cursor->next, again) &&
			    again[TYPE_AND_OWNER] == bytes[TYPE_AND_OWNER]) {
				bytes = again;
				cqe = decode(bytes, !is_in_step);
			}
			if (is_written(bytes))
				reader->visit(reader->context, &cqe);
			cursor->next = (cursor->next + 1) & (2 * ring->entries - 1);
			cursor->anchor = anchor_of(bytes);
		}
	}
	return is_in_step ? CQ_IN_STEP : CQ_OVERTAKEN;
}

/* The NIC's place is where the owner bit changes. */
static bool find_newest(const struct reader *reader, uint32_t *next)
{
	uint32_t entries = reader->ring->entries, low = 0, high = entries;
	uint8_t cqe[CQE_BYTES];

	if (!read_one(reader, 0, cqe))
		return false;

	uint32_t lap = is_written(cqe) && cqe[TYPE_AND_OWNER] & OWNER ? entries : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (!read_one(reader, middle, cqe))
			return false;
		if (is_of_lap(cqe, reader->ring, lap))
			low = middle + 1;
		else
			high = middle;
	}
	*next = lap + low;
	return true;
}

enum cq_reading cq_ring_read(int32_t pid, const struct cq_layout *ring, struct cq_cursor *cursor,
			     cqe_visitor *visit, void *context)
{
	const struct reader reader = { pid, ring, visit, context };
	uint8_t before[CQE_BYTES];
	uint32_t newest;

	if (!read_one(&reader, cursor->next - 1, before))
		return CQ_UNREADABLE;
	if (anchor_of(before) == cursor->anchor)
		return read_on(&reader, cursor, ring->entries, true);
	if (!find_newest(&reader, &newest))
		return CQ_UNREADABLE;
	cursor->next = (newest - ring->entries) & (2 * ring->entries - 1);
	return read_on(&reader, cursor, ring->entries, false);
}

bool cq_ring_read_doorbell(int32_t pid, const struct cq_layout *ring, struct cq_doorbell *doorbell)
{
	uint8_t words[8];

	if (!peek(pid, ring->doorbell, words, sizeof(words)))
		return false;
	doorbell->consumed = big_endian(words, 4) & COUNTER_MASK;
	doorbell->armed = (uint32_t)big_endian(words + 4, 4);
	return true;
}

void cq_ring_read_unpolled(int32_t pid, const struct cq_layout *ring, uint32_t consumed,
			   const struct cq_cursor *cursor, cqe_visitor *visit, void *context)
{
	uint32_t count = (cursor->next - consumed) & (2 * ring->entries - 1);

	if (count <= ring->entries)
		read_on(&(struct reader){ pid, ring, visit, context },
			&(struct cq_cursor){ .next = consumed }, count, true);
}

enum { FILTER_BITS = FILTER_WORDS * 64, FILTER_HASHES = 2, HASH_BITS = 16 };

static unsigned filter_bit(const struct cqe *cqe, unsigned hash)
{
	return (unsigned)(cqe->fingerprint >> (64 - HASH_BITS * (hash + 1))) % FILTER_BITS;
}

void cq_remember_error(struct shared_cq *cq, const struct cqe *cqe)
{
	for (unsigned i = 0; i < FILTER_HASHES; i++)
		cq->errors_read[filter_bit(cqe, i) / 64] |= UINT64_C(1) << filter_bit(cqe, i) % 64;
}

bool cq_may_remember_error(const struct shared_cq *cq, const struct cqe *cqe)
{
	for (unsigned i = 0; i < FILTER_HASHES; i++)
		if (!(cq->errors_read[filter_bit(cqe, i) / 64] >> filter_bit(cqe, i) % 64 & 1))
			return false;
	return true;
}
