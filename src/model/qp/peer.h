/* The other end of a QP. Only the job looks for it beyond the QP's own recording. */
#pragma once

#include "model/qp/qp.h"

/* Zeroed is unknown. */
struct peer {
	struct qp *qp;
	struct origin *regions; /* its recording, or a second reading of that */
	struct clock_gap clock;
	bool is_from_index; /* so it was not known, and nothing was kept, while we were read */
};

/* Whether each names the other's port. */
bool qps_face(const struct qp *a, const struct qp *b);

/* Its peer now, if that is in the same recording. */
struct peer qp_local_peer(const struct qp *qp);

/* The latest DC target with that address, if the recording has one. */
struct peer qp_local_target(const struct origin *origin, const struct qp_address *address);

/* How long after `since` one of the process's QPs led to another; 0 if none did for `least`,
 * which is above 0. */
uint64_t qp_time_facing_out(const struct origin *origin, int32_t process, uint64_t since,
			    uint64_t least);
