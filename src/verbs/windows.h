/* Memory windows. What is posted for them is in remarks.h. */
#pragma once

#include "verbs/device.h"

/* Until it is set, every rkey of this process is a region's. */
extern atomic_bool has_windows;

struct ibv_mw *traced_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int traced_dealloc_mw(struct ibv_mw *window);

/* A receive's completion says that the peer has invalidated this key. */
void window_invalidated(const struct device *device, uint32_t qpn, uint32_t rkey);
