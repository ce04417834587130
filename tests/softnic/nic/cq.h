/* Writes CQEs into the program's ring, and wakes a program that armed the queue. */
#pragma once

#include "object.h"

enum { CQE_TYPE_SHIFT = 4, CQE_SOLICITED = 2 };

struct cq {
	struct object object;
	uint64_t ring, doorbell;
	uint32_t entries, entry_size, produced, solicited_until;
	uint32_t arm_record; /* As it was last seen. */
	uint32_t channel;
	unsigned notifications;
	bool armed, ignore_overrun, overrun;
};

void cq_start(struct cq *cq);
void cq_watch(struct cq *cq);
/* The most bytes that fit into an entry beside its fields. */
uint32_t cq_inline_room(const struct cq *cq);
/* `data` is NULL, or a small message that goes into the entry itself. */
void cq_push(struct cq *cq, struct mlx5_cqe64 cqe, const void *data, size_t size);
