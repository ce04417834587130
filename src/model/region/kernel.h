/*
 * Uses of the kernel's regions, for users that trace none themselves. A use begins with a map.
 * Its key and range are set only after that, so they are read at the next sight of the region.
 */
#pragma once

#include "model/core/life.h"

struct origin;

struct kernel_region_fact {
	const struct event *event;
	const char *owner; /* a module, which serves as the family */
	const char *device;
	uint32_t id;
	/* As the last use left them. */
	uint32_t key;
	bool has_iova;
	uint64_t iova, length;
};

void kernel_region_mapping(struct origin *origin, const struct kernel_region_fact *fact);
void kernel_region_listed(struct origin *origin, const struct kernel_region_fact *fact);
void kernel_region_destroyed(struct origin *origin, const struct kernel_region_fact *fact);
