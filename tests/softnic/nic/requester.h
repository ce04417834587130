/* Executes send queues. A QP has one packet in flight, and sends the next when that is answered. */
#pragma once

#include "packet.h"
#include "qp.h"

/* It is true if there was anything to do. */
bool requester_run(struct qp *qp);
void requester_hear(const struct packet *reply);
/* The process in that slot is gone. */
void requester_lose(unsigned slot);
