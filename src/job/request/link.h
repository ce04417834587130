/* Whether something that happened to the port at either end explains why a request got no answer.
 */
#pragma once

#include "model/request/port_log.h"
#include "model/request/request.h"

struct link_trouble {
	const struct port_news *news; /* NULL if there was none */
	const struct qp *end;	      /* whose port it is */
	uint64_t age;		      /* when the request failed */
	bool is_unordered;	      /* two hosts' clocks cannot tell that it came first */
};

struct link_trouble link_trouble_of(const struct request *request);

/* A table may have changed in an entry that the QP does not use, so any other cause is likelier. */
bool link_trouble_is_sure(const struct link_trouble *trouble);

/* When the request was last seen, which need not have been a time-out. */
bool link_was_still_down(const struct link_trouble *trouble);

/* If so, the peer's end is no cause, and may be an effect. */
bool link_failed_before_peer(const struct link_trouble *trouble, const struct request *request);

/* Adds a sentence and its events, and returns the advice. */
const char *link_trouble_describe(struct buf *out, const struct link_trouble *trouble,
				  const struct request *request, struct evidence *evidence);

/* Tells the port from every other of the job. */
uint64_t link_trouble_identity(const struct link_trouble *trouble);

/* Its program may hear of that only after the flushes. */
bool qp_lost_its_device(const struct qp *qp);
