/* The table of this process's objects. An object's handle is also its number on the device. */
#pragma once

#include "common.h"

/* A number is the process's slot on the fabric, and then an index within the process. */
enum { INDEX_BITS = 16, MAX_OBJECTS = 1 << INDEX_BITS };
enum { MAX_HOLDS = 6, MAX_SUBSCRIPTIONS = 4, NO_CONTEXT = -1 };

/* Users come before what they use. */
enum kind {
	QP,
	SRQ,
	CQ,
	MKEY,
	UMEM,
	ADDRESS,
	PD,
	UAR,
	CHANNEL,
	SPARE_KEY,
	KINDS,
	ANY_KIND = KINDS
};

struct subscription {
	uint32_t channel;
	uint16_t type;
	uint64_t cookie;
};

/* The first member of each kind's struct. */
struct object {
	enum kind kind;
	int context; /* The descriptor of the device file. */
	uint32_t number;
	unsigned users;
	struct object *holds[MAX_HOLDS], *next;
	void (*on_destroy)(struct object *object);
	bool devx;
	uint64_t user_handle;
	unsigned events_raised;
	struct subscription subscriptions[MAX_SUBSCRIPTIONS];
};

void objects_start(unsigned slot);
void *object_new(enum kind kind, size_t size, int context);
/* Makes an object with the number of one that was just destroyed. */
void *object_new_at(uint32_t number, enum kind kind, size_t size, int context);
void *object_find(enum kind kind, uint32_t number);
void *object_of(int context, enum kind kind, uint32_t number);
/* The newest comes first. */
void *object_first(enum kind kind);
void *object_next(const void *object);
/* Finds an object, and keeps it from being destroyed before its user is. */
void *object_hold(struct object *user, enum kind kind, uint32_t number);
/* Returns 0 or an errno. */
int object_destroy(struct object *object);
/* Destroys a half-made object, and returns EINVAL. */
int object_abandon(struct object *object);
void objects_close(int context);
/* A forked child starts with none. */
void objects_forget(void);
