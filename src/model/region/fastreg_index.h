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

/* The first of the twins with this name, or NULL. */
static inline struct mr *mr_named(const struct fastreg_state *model, struct mr_name name)
{
	return name.by == MR_BY_KEY_ALONE ? NULL : map_get(&model->by_name, name.id, name.by);
}

/* Finds the region, or adds it in state MR_UNKNOWN. */
struct mr *mr_obtain(struct fastreg_state *model, struct mr_name name, uint32_t key);
void mr_set_window(struct fastreg_state *model, struct mr *mr, struct mr_window window);
void mr_forget(struct fastreg_state *model, struct mr *mr);

void mr_join_call(struct fastreg_state *model, struct mr *mr, uint64_t id);
void mr_leave_call(struct fastreg_state *model, struct mr *mr);

void fastreg_init(struct origin *origin);
void fastreg_free(struct origin *origin);
