/* What follows the start of an RPC. */
#pragma once

#include "model/io/io.h"

/* `work` names the request that carries it, and is 0 if the event does not. */
void io_sent(struct origin *origin, const struct io_fact *fact, uint64_t work);
/* The peer's NIC has acknowledged that request. */
void io_delivered(struct origin *origin, const struct event *event, uint64_t work);
void io_replied(struct origin *origin, const struct io_fact *fact);
/* Its end, with the RPC layer's own times. */
void io_accounted(struct origin *origin, const struct io_fact *fact, uint64_t backlog,
		  uint64_t round_trip, uint64_t total);
