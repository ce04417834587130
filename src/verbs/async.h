/* Asynchronous events, and what can be told of those that the program has not read. */
#pragma once

#include "verbs/real.h"

/* Whether one is waiting. This takes nothing from the program, and keeps errno. */
bool async_is_waiting(int async_fd);

/*
 * The kernel drops an object's unread events with the object. So if the last of them goes during a
 * destroy, and nothing else could have taken it, it was that object's.
 */
struct async_glance {
	int fd;
	bool was_waiting;
	uint64_t takers;
};

/* Around each call that may take or drop events. The descriptor is -1 if the answer is unwanted. */
struct async_glance async_before(int async_fd);
bool async_was_dropped(struct async_glance before);
