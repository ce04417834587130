/* Sends messages on a socket, in order, and never blocks: what does not fit waits here. */
#pragma once

#include "common.h"

struct outbox {
	int fd;
	unsigned waiting;
	struct parcel *first, *last;
};

/* Queues the message without trying the socket. */
void outbox_keep(struct outbox *box, const void *data, size_t size);
void outbox_send(struct outbox *box, const void *data, size_t size);
void outbox_flush(struct outbox *box);
void outbox_close(struct outbox *box);
