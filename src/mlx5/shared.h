/*
 * Where a process's rings are. The tracer keeps this in shared memory. It reads the rings when
 * there is trouble, and `run` samples them from outside. Neither ever waits for the other.
 *
 * The readers in this folder keep their buffers off the stack, as the program's may be tiny. So
 * only one thread of a process may use them at a time.
 */
#pragma once

#include "schema/rings.h"
#include "tracepoint/activity.h"

enum { GID_BYTES = 16, FILTER_WORDS = 16 };

struct cq_layout {
	uint64_t buffer, doorbell;
	uint32_t entries, entry_size;
	bool ignores_overrun; /* so the program need not tell the NIC what it has polled */
};

struct shared_cq {
	shared_u64 since; /* 0 while the record is not in use, and the rest may then change */
	uint64_t id;
	uint32_t device;
	struct cq_layout layout;
	/* A Bloom filter of the errors that the tracer has read. They stay in the ring for a lap.
	 */
	shared_u64 errors_read[FILTER_WORDS];
};

struct dc_target {
	uint32_t qpn;
	uint16_t lid;
	uint8_t gid[GID_BYTES];
};

/* What a send ring has held up to `cursor`. Zeroed, but for `since`, is a new life. */
struct send_counts {
	uint64_t since, looked_at;
	uint64_t requests, bytes, messages, first_message, last_message, last_post;
	uint64_t batch_after; /* the look before that which saw the blocks from `batch_start` on */
	uint64_t verbs_posts; /* how many of all its lives' went through libibverbs */
	uint16_t cursor, batch_start;
	bool is_estimated, is_unrecognised, has_many_peers;
	struct dc_target to; /* the last, of a DC initiator */
};

struct send_layout {
	uint64_t buffer, doorbell;
	uint32_t blocks; /* 0 if it has no send ring */
};

/* Of a QP's own queue or its SRQ. A buffer of 0 is unknown. */
struct receive_layout {
	uint64_t buffer;
	uint32_t entries, stride;
	bool is_shared;
};

enum ring_reader { READER_TRACER, READER_RECORDER, RING_READERS };

enum trouble { TROUBLE_OF_SEND = 1, TROUBLE_OF_RECEIVE = 2, TROUBLE_OF_FLUSH = 4 };

/* Of one life of a QP. */
struct shared_qp {
	shared_u64 since; /* as in struct shared_cq */
	uint64_t send_cq, recv_cq;
	uint64_t verbs_posts; /* the address of the count of its posts through libibverbs, or 0 */
	struct send_layout sends;
	struct receive_layout receives;
	uint32_t device, qpn;
	enum verbs_qp_type type;
	uint16_t idle_doorbell; /* a reset need not clear it */
	_Atomic bool can_send, is_ethernet;
	_Atomic uint32_t told; /* enum trouble: what the tracer has written, or need not */
	char dev[64];

	/* Each reader writes only its own, and goes on from the later of the two. */
	struct {
		_Atomic uint32_t version; /* odd while it changes */
		struct send_counts counts;
	} readers[RING_READERS];
};
