/* Finding fast-registered regions by name, key and call. Private to the model. */
#pragma once

#include "model/region/fastreg.h"

struct call {
	uint64_t id;
	struct link regions;
	struct mr *chain_end; /* the last to be invalidated locally */
	struct call *next_spare;
};

static inline bool mr_in_use(const struct mr *mr)
{
	return mr->state != MR_UNKNOWN && mr->state != MR_IDLE;
}

/* Each of these three may find nothing. The first gives the first of the twins. */
struct mr *mr_named(struct fastreg_state *model, struct mr_name name);
struct mr *mr_with_key_index(struct fastreg_state *model, uint32_t key);
struct call *call_with_id(struct fastreg_state *model, uint64_t id);

/* Finds the region, or adds it in state MR_UNKNOWN. Pointers to others may then be stale. */
struct mr *mr_obtain(struct origin *origin, struct mr_name name, uint32_t key);
void mr_move_to_end(struct fastreg_state *model, struct link *link);
void mr_set_window(struct fastreg_state *model, struct mr *mr, struct mr_window window);
void mr_forget(struct fastreg_state *model, struct mr *mr);

void mr_join_call(struct fastreg_state *model, struct mr *mr, uint64_t id);
void mr_leave_call(struct fastreg_state *model, struct mr *mr);

void fastreg_init(struct origin *origin);
void fastreg_free(struct origin *origin);
