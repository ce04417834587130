/* Every way to register memory. */
#pragma once

#include "verbs/regions.h"

struct ibv_mr *traced_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned access);
struct ibv_mr *traced_alloc_null_mr(struct ibv_pd *pd);

/* Whether this thread is inside a registration. */
extern THREAD_LOCAL bool registering;
