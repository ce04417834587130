/* A CQ's ring. An entry stays there until the NIC's next lap, whether or not it was polled. */
#pragma once

#include "mlx5/shared.h"

enum cqe_kind { CQE_SENT, CQE_RECEIVED, CQE_SEND_ERROR, CQE_RECEIVE_ERROR, CQE_OTHER };

struct cqe {
	enum cqe_kind kind;
	uint32_t qpn;
	uint16_t index; /* of its WQE */
	uint8_t syndrome, vendor_syndrome;
	uint64_t fingerprint;
	bool may_be_old; /* the reader had lost its place, so it may have met this one before */
};

/* A reader's place. Zeroed is that of a new CQ. */
struct cq_cursor {
	uint32_t next;	 /* modulo two laps */
	uint64_t anchor; /* the fingerprint of the entry before */
};

enum cq_reading {
	CQ_IN_STEP,
	CQ_OVERTAKEN,  /* entries may have been missed */
	CQ_UNREADABLE, /* with errno */
	CQ_COMPRESSED,
};

typedef void cqe_visitor(void *context, const struct cqe *cqe);

/* Visits the entries that are new to this reader, the oldest first. */
enum cq_reading cq_ring_read(int32_t pid, const struct cq_layout *ring, struct cq_cursor *cursor,
			     cqe_visitor *visit, void *context);

/* What the program has told the NIC. Each is 0 if it never has, as where overruns are ignored. */
struct cq_doorbell {
	uint32_t consumed, armed;
};

bool cq_ring_read_doorbell(int32_t pid, const struct cq_layout *ring, struct cq_doorbell *doorbell);

/* Visits those from `consumed` up to the cursor, if they are still there. */
void cq_ring_read_unpolled(int32_t pid, const struct cq_layout *ring, uint32_t consumed,
			   const struct cq_cursor *cursor, cqe_visitor *visit, void *context);

void cq_remember_error(struct shared_cq *cq, const struct cqe *cqe);
bool cq_may_remember_error(const struct shared_cq *cq, const struct cqe *cqe);
