#include "plan.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "programs/support.h"

#define USAGE                                                                                  \
	"MODE [OPERATION] [--verbs-queues] [--devx-key] [--cqe128] [--wrap] [--split]\n"       \
	"  [--unsignalled] [--recover] [--rings kept|unmapped|protected] [--linger SECONDS]\n" \
	"  [--end destroy|exit|abort] [--device NAME] [--port NUMBER] [--gid-index NUMBER]"

static const char *const modes[] = { "clean",	      "stale-key", "reused-key", "out-of-range",
				     "access-denied", "bad-lkey",  "rnr",	 "refused" };
static const char *const ring_fates[] = { "kept", "unmapped", "protected" };
static const char *const endings[] = { "destroy", "exit", "abort" };

static const struct operation operations[] = {
	{ "write", MLX5_OPCODE_RDMA_WRITE, 4096, false, IBV_ACCESS_REMOTE_WRITE },
	{ "write-inline", MLX5_OPCODE_RDMA_WRITE, 64, true, IBV_ACCESS_REMOTE_WRITE },
	{ "read", MLX5_OPCODE_RDMA_READ, 4096, false, IBV_ACCESS_REMOTE_READ },
	{ "atomic", MLX5_OPCODE_ATOMIC_FA, 8, false, IBV_ACCESS_REMOTE_ATOMIC },
	{ "send", MLX5_OPCODE_SEND, 4096, false, 0 },
};

static const char *objection(const struct plan *plan)
{
	bool sends = plan->operation->opcode == MLX5_OPCODE_SEND;

	if (plan->mode == RNR && !sends)
		return "only a send needs a receive";
	if (sends && plan->mode >= STALE_KEY && plan->mode <= ACCESS_DENIED)
		return "a send has no remote key";
	if (plan->mode == BAD_LKEY && plan->operation->inlined)
		return "inline data has no local key";
	if (plan->mode == REUSED_KEY && plan->devx_key)
		return "only ibv_reg_mr reuses keys";
	if (plan->split && plan->operation->opcode == MLX5_OPCODE_ATOMIC_FA)
		return "an atomic fits one block, and cannot be split";
	if (plan->rings != RINGS_KEPT && plan->maker == &verbs_maker)
		return "libmlx5's rings are in the heap, and cannot be taken away";
	if (plan->recover && plan->maker == &verbs_maker)
		return "libmlx5 cannot reset a QP whose CQEs it has not read";
	return NULL;
}

static void take_option(struct plan *plan, int option)
{
	if (option == 'v')
		plan->maker = &verbs_maker;
	else if (option == 'c')
		plan->cqe_size = 2 * sizeof(struct mlx5_cqe64);
	else if (option == 'r')
		plan->rings = CHOOSE("fate of the rings", optarg, ring_fates);
	else if (option == 'e')
		plan->ending = CHOOSE("ending", optarg, endings);
	else if (option == 'l')
		plan->linger_seconds = number_between("--linger", optarg, 0, LONGEST_SLEEP);
	else if (option == 'd')
		plan->port.device = optarg;
	else if (option == 'p')
		plan->port.number = (uint8_t)number_between("--port", optarg, 1, UINT8_MAX);
	else if (option == 'g')
		plan->port.gid_index = (int)number_between("--gid-index", optarg, 0, UINT8_MAX);
	else if (option)
		refuse_usage(USAGE);
}

void plan_read(struct plan *plan, int argc, char **argv)
{
	const struct option options[] = {
		{ "devx-key", no_argument, &plan->devx_key, true },
		{ "wrap", no_argument, &plan->wrap, true },
		{ "split", no_argument, &plan->split, true },
		{ "unsignalled", no_argument, &plan->unsignalled, true },
		{ "recover", no_argument, &plan->recover, true },
		{ "linger", required_argument, NULL, 'l' },
		{ "verbs-queues", no_argument, NULL, 'v' },
		{ "cqe128", no_argument, NULL, 'c' },
		{ "rings", required_argument, NULL, 'r' },
		{ "end", required_argument, NULL, 'e' },
		{ "device", required_argument, NULL, 'd' },
		{ "port", required_argument, NULL, 'p' },
		{ "gid-index", required_argument, NULL, 'g' },
		{ 0 },
	};
	const char *operation;

	*plan = (struct plan){ .maker = &devx_maker,
			       .cqe_size = sizeof(struct mlx5_cqe64),
			       .port = { .number = 1, .gid_index = ANY_GID } };
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
		take_option(plan, option);
	if (optind == argc || argc - optind > 2)
		refuse_usage(USAGE);
	plan->mode = CHOOSE("mode", argv[optind], modes);
	operation = argv[optind + 1];
	if (!operation)
		operation = plan->mode == RNR ? "send" : "write";
	plan->operation = &operations[CHOOSE("operation", operation, operations)];
	if (objection(plan)) {
		fprintf(stderr, "devx_faults: %s\n", objection(plan));
		exit(EXIT_UNPLANNED);
	}
}
