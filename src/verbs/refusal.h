/* The figures that tell why a registration failed, and what kind of memory a range is. */
#pragma once

#include "verbs/regions.h"

struct refusal {
	enum range_state range;
	int64_t memlock; /* -1 if no limit applies. */
	uint64_t pinned, regions, max_mr, maps, max_map_count;
};

struct refusal refusal_figures(struct ibv_context *verbs, const struct region_facts *wanted);

/* True for a GPU's memory, which only a peer-memory module can register. */
bool is_device_memory(uintptr_t address);
/* The same for an address that has just been registered, and cheaper. */
bool pinned_device_memory(uintptr_t address);

/* In bytes; -1 if no limit applies to this process. */
int64_t memlock_in_force(void);
