/*
 * The last use of each rkey. A Read or Write succeeds on pages that their owner has unmapped, and
 * only the report, which has both ends, can tell. The uses are gleaned from the send queue twice a
 * lap, so that a post does nothing for them.
 */
#pragma once

#include "verbs/queue.h"

struct qp;

enum { KEY_USE_BITS = 5 };

struct key_uses {
	uint64_t gleaned; /* The requests before this. */
	struct ration displaced;
	struct last_use {
		uint64_t remote_addr, total, posted;
		uint32_t rkey, opcode;
	} by_key[1 << KEY_USE_BITS];
};

/* For the holder of `posting`. */
void key_uses_glean(struct qp *qp);
/* As a life of the QP ends. It waits for no lock. */
void key_uses_write(struct qp *qp);
