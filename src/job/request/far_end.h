/* What had become of a request's peer. */
#pragma once

#include "model/request/request.h"

/* Reports process-died if the end of the peer's process explains a status from 9 to 13. */
bool request_blame_death(struct origin *origin, const struct request *request, bool key_is_sound);

/* Adds a sentence if there is something to say, and then returns the advice for it. */
const char *request_describe_peer_end(struct buf *out, const struct origin *origin,
				      const struct request *request);

/* Tells the peer's process from every other of the job, and whether that has ended. */
uint64_t request_peer_identity(const struct request *request);
