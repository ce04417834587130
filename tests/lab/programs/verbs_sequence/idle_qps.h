/* The pool's QPs. They have no peer and never send, so any request can be posted to them. */
#pragma once

#include "requests.h"

/* Through ibv_create_qp_ex if it has a comp_mask, and else through ibv_create_qp. */
struct ibv_qp *create_qp(struct ibv_qp_init_attr_ex *wanted);
/* Memory of one of the pool's regions, or with a key that is none. */
struct ibv_sge any_bytes(void);

void make_qp(void);
void modify_qp(void);
void post_to_qp(void);
