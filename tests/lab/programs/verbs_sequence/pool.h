/* One open device and its objects, which are made, used and destroyed in any order. */
#pragma once

#include "rig/rig.h"

enum kind { PD, MR, MW, CHANNEL, CQ, SRQ, QP, KINDS };

struct object {
	void *verbs;
	/* The kernel works on it in the background, so what it gives next is a matter of timing. */
	bool unsettled;
	bool has_sends;
	uint64_t builders;
	struct ibv_ah *ah;
};

extern struct ibv_context *pool_context;

/* These give NULL if the pool has no object of the kind, or no room for one. */
struct object *any_object(enum kind kind);
void *any(enum kind kind);
struct object *vacancy(enum kind kind);
struct object *object_of(enum kind kind, const void *verbs);

/* Leaves the objects to the kernel, as a program that ends carelessly does. */
void reopen_device(void);
void use_device(void);
void make_domain(void);
void destroy_object(enum kind kind, struct object *object);
void destroy_any(void);
