/*
 * The fabric. Each process takes a slot, which is an abstract Unix socket, and a QP's number names
 * the slot of its owner. Requests go out on a connection to that slot, and answers come back on it.
 */
#pragma once

#include <poll.h>

#include "packet.h"

enum { MAX_SLOTS = 256, MAX_POLLED = 2 * MAX_SLOTS + 1 };

/* Returns 0 or an errno. */
int links_open(unsigned *slot);
void links_forget(void);
/* It is false if nobody is there. */
bool link_send(const struct packet *packet);
unsigned links_to_poll(struct pollfd *fds);
/* It is true if there was anything to do. */
bool links_serve(const struct pollfd *fds, unsigned count);
