/* Which region of a program had a key, and when. */
#pragma once

#include "model/region/user.h"

/* For the model itself, which files a region from when it begins until it is forgotten. */
void user_keys_init(struct user_region_state *model);
struct user_region *user_keys_find_live(struct user_region_state *model, uint64_t handle,
					uint64_t scope);
void user_keys_add(struct user_region_state *model, struct user_region *region);
void user_keys_end_live(struct user_region_state *model, struct user_region *region);
void user_keys_remove(struct user_region_state *model, struct user_region *region);

/* The key of ibv_alloc_null_mr, which covers all memory and is no region's. */
void user_keys_add_null(struct origin *origin, const char *device, uint32_t lkey);
bool user_keys_is_null(const struct user_region_state *model, const char *device, uint32_t lkey);

/* The region that had the key at that time, or last before it; else the first after; or NULL. */
struct user_region *user_keys_find(struct user_region_state *model, const char *device,
				   enum key_use use, uint32_t key, uint64_t time);
/* A window has no lkey. Its bindings are filed in that place by this, which they have in common. */
static inline uint32_t window_number(uint32_t rkey)
{
	return rkey | 0xff;
}

/* The binding that a key's window had then, whatever the key's low byte; or NULL. */
struct user_region *user_keys_find_window(struct user_region_state *model, const char *device,
					  uint32_t rkey, uint64_t time);

/* The one that had the key before `region`, or NULL. */
struct user_region *user_keys_earlier(const struct user_region_state *model,
				      const struct user_region *region, enum key_use use);
bool user_keys_were_reused(const struct user_region_state *model, const struct user_region *region,
			   enum key_use use);

/* Keeps the last few regions that had this key by then, and its window's binding. Gives the last.
 */
struct user_region *user_keys_keep(struct user_region_state *model, const char *device,
				   enum key_use use, uint32_t key, uint64_t time);

/* Keeps the latest of `region` and those that had its key before it to hold the address, if any. */
void user_keys_keep_meant(const struct user_region_state *model, struct user_region *region,
			  enum key_use use, uint64_t address);
