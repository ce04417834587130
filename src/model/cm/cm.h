/* What a program's rdma_cm ids did. The job judges the failures, as it has the other side too. */
#pragma once

#include "base/address.h"
#include "model/core/origin.h"
#include "schema/enums.h"

/* Its strings are interned, and NULL where the id has none. */
struct cm_fact {
	const struct event *event;
	const char *device;
	int32_t process;
	uint64_t id;
	const char *local, *peer;
	uint32_t qpn;
};

/* An address that a process bound. */
struct cm_port {
	const char *address;
	uint32_t number;
	int32_t process;
	uint64_t id;
	uint64_t listened_at, closed_at; /* each 0 until then */
	const struct call_stack *stack;
};

/* A request that a process turned down. */
struct cm_rejection {
	const char *client;
	int32_t process;
	const struct call_stack *stack;
};

struct cm_failure {
	struct cm_fact fact; /* without its event */
	enum cm_event event;
	int32_t status;
	uint64_t time, count;
	bool is_passive, is_iwarp;
	const struct call_stack *stack; /* of the call that it answers */
	struct process *process;
	struct evidence evidence;
	/* The process later got further: with the same address, or the same host or port. */
	bool was_retried, was_retried_nearby;
};

struct cm_state {
	VECTOR(struct cm_port) ports;
	VECTOR(struct cm_rejection) rejections;
	VECTOR(struct cm_failure) failures;
};

static inline struct cm_state *cm_in(const struct origin *origin)
{
	return origin->state[MODEL_cm];
}

void cm_called(struct origin *origin, const struct cm_fact *fact, enum cm_call call,
	       const struct call_stack *stack);
void cm_answered(struct origin *origin, const struct cm_fact *fact, uint32_t event, int32_t status);
void cm_destroyed(struct origin *origin, const struct event *event, int32_t process, uint64_t id);

/* NULL unless a traced id has that port now. */
const struct cm_port *cm_port_in_use(const struct origin *origin, uint32_t number);
