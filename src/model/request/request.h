/*
 * A program's work requests that failed, were slow, or never completed. The verdict waits for
 * the job, because the peer's side may be in another file, on another clock.
 */
#pragma once

#include "model/completion/vendor.h"
#include "model/core/origin.h"
#include "model/qp/peer.h"
#include "model/region/user.h"
#include "schema/enums.h"

/* What an opcode needs. */
struct operation {
	const char *name; /* with its article, as a sentence starts */
	uint32_t local_access;
	uint32_t remote_access; /* 0 if it names no remote memory */
	bool takes_receive;	/* of the peer's */
	bool is_receive;
	bool is_on_window; /* it binds or invalidates one */
};

struct request_fact {
	const char *family;
	const char *device;
	int32_t process;
	uint32_t qpn;
	enum request_reason reason;
	const struct operation *operation;
	uint32_t status, vendor_code;
	uint64_t posted;	/* 0 if the request is unknown, and then so are its keys */
	uint64_t pending_until; /* it is known not to have completed by then */
	bool is_quiet;		/* it is known not to be signalled */
	bool is_told_late;    /* its event is from long after, and says nothing of its completion */
	bool is_from_ring;    /* so a failure was posted at any time after `posted` */
	struct qp_address to; /* of a DC initiator; a number of 0 is unknown */
	bool has_buffer;
	uint32_t lkey;
	uint64_t address, length;
	uint32_t rkey;
	uint64_t remote_address, total_length;
	int64_t rnr_naks; /* that its port has counted lately; -1 if unknown */
};

static inline struct vendor_code request_vendor_code(const struct request_fact *fact)
{
	return (struct vendor_code){ fact->is_from_ring ? NIC_MLX5 : nic_of(fact->device),
				     fact->status, fact->vendor_code };
}

struct request {
	struct request_fact fact;
	uint64_t time;
	uint64_t task; /* that polled it */
	struct qp *qp; /* may be NULL */
	struct peer peer;
	/* An earlier recording of the peer's host that had the rkey, and a second reading of that.
	 */
	struct origin *former, *former_regions;
	struct evidence evidence;
	bool is_unmeasured; /* whether it stalled depends on a peer in another recording */
	bool is_judged;
	uint64_t stall_start, stall; /* how long it is known to have waited for a receive */
	bool peer_was_empty;
};

static inline struct request_state *request_in(const struct origin *origin)
{
	return origin->state[MODEL_request];
}

/* An error that the device reported apart from any completion. */
struct device_error {
	const char *what; /* static */
	struct object object;
	uint64_t time;
	struct qp *qp; /* may be NULL */
	struct peer peer;
	struct evidence evidence;
};

struct request_state {
	VECTOR(struct request) waiting;
	size_t relief_at;
	/* Of each QP, the first read or write to succeed on what may be another recording's memory.
	 */
	VECTOR(struct request) unchecked;
	/* In a later reading: the first one, for which all such requests are now checked. */
	struct origin *checks_for;
	VECTOR(struct device_error) errors;
	bool has_nak_counter, naks_counted; /* on any port */
};

void request_seen(struct origin *origin, const struct event *event,
		  const struct request_fact *fact);
void request_device_error(struct origin *origin, const struct event *event,
			  const struct object *object, const char *what);

/* Where it was sent. Its QP must be known. */
static inline const struct qp_address *request_destination(const struct request *request)
{
	return request->qp->setup.is_dc_initiator ? &request->fact.to : &request->qp->setup.peer;
}

/* A finding now says why its QP failed. */
void request_mark_explained(const struct request *request);

/* Frees the waiting requests that `is_judged`. */
void request_drop_judged(struct origin *origin);
