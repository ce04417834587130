/* What has begun and does not end: a request, a disconnect, and a QP that had failed before. */
#pragma once

#include "model/connection/connection.h"

extern const struct threshold connection_thresholds[];

/* Whether the trace would have any answer that came since then. */
bool stuck_would_show(const struct origin *origin, uint64_t since);

/* Whether a client's request had no answer until it was time to send it again. */
bool stuck_request(const struct origin *origin, const struct connection *connection);

void stuck_judge_close(struct origin *origin, const struct connection *connection);

/* Netlink lists a QP in the state ERR. `module` is NULL for a process's. */
void stuck_qp_listed(struct origin *origin, const struct connection_fact *fact, const char *module,
		     int32_t process);
