/* The commands of the kernel's uverbs and mlx5_ib drivers. */
#pragma once

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>

#include "command.h"
#include "common.h"

int verbs_serve(uint32_t number, struct command *command);

/* verbs_device.c */
int verbs_get_context(struct command *command);
int verbs_query_device(struct command *command);
int verbs_query_port(struct command *command);
int verbs_alloc_pd(struct command *command);
int verbs_create_ah(struct command *command);

/* verbs_mr.c */
int verbs_reg_mr(struct command *command);
int verbs_dereg_mr(struct command *command);

/* verbs_cq.c */
int verbs_create_comp_channel(struct command *command);
int verbs_create_cq(struct command *command, const struct ib_uverbs_ex_create_cq *in);
int verbs_destroy_cq(struct command *command);

/* verbs_srq.c */
int verbs_create_srq(struct command *command);
int verbs_create_typed_srq(struct command *command);
int verbs_modify_srq(struct command *command);
int verbs_query_srq(struct command *command);

/* verbs_qp.c */
int verbs_create_qp(struct command *command, const struct ib_uverbs_ex_create_qp *in);
int verbs_modify_qp(struct command *command);
int verbs_query_qp(struct command *command);

static inline uint32_t power_of_two(uint64_t at_least)
{
	uint32_t power = 1;

	while (power < at_least && power <= INT32_MAX)
		power *= 2;
	return power;
}
