/* The descriptors on which a program reads events: async_fd, completion and DEVX channels. */
#pragma once

#include "object.h"
#include "outbox.h"

enum hardware_event {
	EVENT_COMPLETION = 0x00,
	EVENT_CQ_ERROR = 0x04,
	EVENT_INVALID_REQUEST = 0x10,
	EVENT_ACCESS_ERROR = 0x11,
	EVENT_LAST_WQE = 0x13,
	EVENT_SRQ_LIMIT = 0x14,
};

struct channel {
	struct object object;
	int user_fd;
	bool async; /* It is its context's async_fd. */
	struct outbox out;
};

struct channel *channel_new(int context);
struct channel *channel_at(int fd);
/* Takes back an object's unread events, and counts them. */
unsigned channel_withdraw(struct channel *channel, uint64_t user_handle);
/* Tells those who subscribed through DEVX. */
void event_notify(struct object *object, enum hardware_event type);
/* As in the kernel, the events of a DEVX object never reach async_fd. */
void event_raise(struct object *object, enum hardware_event type);
/* How many async events of a dying object were read. libibverbs waits for as many acks. */
unsigned event_retire(struct object *object);
