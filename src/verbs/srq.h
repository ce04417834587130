/* Shared receive queues, from creation to destruction. */
#pragma once

#include "verbs/qp.h"

struct srq {
	struct pooled pooled;
	struct entry entry;
	const struct context *_Atomic context; /* NULL while the record is free. */
	_Atomic uint32_t async_taken;
	struct queue receives;
};

/* Takes NULL too. */
struct srq *srq_of(const struct ibv_srq *verbs);

struct ibv_srq *traced_create_srq_ex(struct ibv_context *verbs, struct ibv_srq_init_attr_ex *attr);

void srqs_close(const struct context *context);
void srqs_disown(void);
