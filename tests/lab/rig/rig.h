/* Set-up that the lab's verbs programs share: rxe0, and RC queue pairs on its GID 1. */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

enum { PAGE = 4096, GID_INDEX = 1 };
enum { ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
};

/* Where a Write goes. */
struct target {
	uint64_t address;
	uint32_t rkey;
};

/* The status is 99, which no scenario expects. */
_Noreturn void give_up(const char *what);
#define MUST(condition) ((condition) ? (void)0 : give_up(#condition))

/* Prints a line for Run.truth(). */
void tell(const char *kind, long long value);

/* rxe0, which other scenarios may have left among more devices. */
struct ibv_device *rig_device(void);
struct rig rig_open(void);
/* A page of its own. */
struct ibv_mr *rig_region(const struct rig *rig);
struct target target_of(const struct ibv_mr *mr);
/* It also has the ibv_wr_* interface. */
struct ibv_qp *rig_qp(const struct rig *rig);

/* What takes a QP of any type to RTS, and the members that each state needs. */
struct ibv_qp_attr path_to(struct ibv_context *context, uint32_t peer);
int mask_for(enum ibv_qp_type type, enum ibv_qp_state state);

void rig_connect(struct ibv_qp *qp, uint32_t peer);
/* A QP whose peer is in this process. */
struct ibv_qp *rig_loop(const struct rig *rig);
/* Both wait for the completion, and return its status. */
enum ibv_wc_status rig_await(struct ibv_cq *cq);
enum ibv_wc_status rig_write(struct ibv_qp *qp, const struct ibv_mr *from, struct target to);

/* A plain use-after-unmap. Tells the status of the Write. */
void write_after_unmap(void);
