/* Regions that a process registers and deregisters. Dead ones are kept a while, for their keys. */
#pragma once

#include "base/multimap.h"
#include "model/core/origin.h"
#include "model/core/program.h"
#include "model/region/domain.h"
#include "model/region/region.h"
#include "schema/enums.h"

/* Of one flag, such as "IBV_ACCESS_REMOTE_WRITE". */
const char *access_name(enum access access);

enum key_use { KEY_LOCAL, KEY_REMOTE };

struct owned {
	struct region use;
	uint64_t handle;
	uint64_t scope; /* in which the handle is unique: a process or a device */
	struct domain domain;
	uint32_t keys[2]; /* by enum key_use */
	int32_t process;
	struct process *owner;
	uint64_t alive_at;	       /* when it was last known to be */
	uint64_t ended_at;	       /* 0 while it lives */
	const struct fate *ended_with; /* its process, if that took it along */
	uint32_t kept_in; /* in this round, a request that awaits its verdict may be about it */
	bool reported_unmapped;
	struct link with_key[2];
	struct link in_list; /* of its process, or of the dead */
};

static inline struct owned_state *owned_in(const struct origin *origin)
{
	return origin->state[MODEL_owned];
}

/* Pages that a process gave back while a region held them. */
struct hole {
	uint64_t time;
	uint64_t address, length;
	const char *how;
	bool is_lazy;	/* the kernel may keep the pages after all */
	bool is_shared; /* so they may live on in another mapping */
	const struct call_stack *stack;
	struct evidence evidence;
};

struct owned_state {
	/* Hears of each region as it ends; may be NULL. */
	void (*on_end)(struct origin *origin, const struct owned *region);
	struct map by_handle;
	struct map by_key;
	struct map null_keys;
	struct link dead; /* the oldest first */
	size_t dead_count;
	struct link kept;
	uint32_t keeping; /* the round, from 1 */
	bool has_had_holes;
};

struct owned_fact {
	const struct event *event;
	const char *family;
	const char *device;
	int32_t process;
	uint64_t handle;   /* unique in the process while the region lives */
	bool handle_is_id; /* the kernel's, and unique on the device */
	bool lacks_iova, lacks_access;
	struct domain domain;
	uint32_t lkey, rkey;
	uint64_t address, iova, length;
	uint32_t access;
	enum memory_kind memory;
	uint64_t pinned; /* 0 if unknown */
	uint64_t duration;
	const struct call_stack *stack;
};

void owned_registered(struct origin *origin, const struct owned_fact *fact);

/* Only the event, process, handle and stack are used. */
void owned_deregistered(struct origin *origin, const struct owned_fact *fact);

/* The region exists, wherever it began. `meaning` is static. */
void owned_found(struct origin *origin, const struct owned_fact *fact, const char *meaning);
bool owned_has_ended(const struct owned_state *model, const struct owned_fact *fact);

/* The kernel frees a region by itself: as its process lets the device go, or for another reason. */
void owned_reclaimed(struct origin *origin, const struct owned_fact *fact, enum process_end how);
void owned_torn_down(struct origin *origin, const struct owned_fact *fact);

/* Takes all but the time and the evidence from `hole`. */
void owned_unmapped(struct origin *origin, const struct event *event, int32_t id,
		    const struct hole *hole);

/* The key of ibv_alloc_null_mr, which covers all memory and is no region's. */
void owned_add_null_key(struct origin *origin, const char *device, uint32_t lkey);
bool owned_is_null_key(const struct owned_state *model, const char *device, uint32_t lkey);

/* The region that had the key at that time, or last before it; else the first after; or NULL. */
struct owned *owned_find(const struct owned_state *model, const char *device, enum key_use use,
			 uint32_t key, uint64_t time);
/* The one that had the key before `region`, or NULL. */
struct owned *owned_earlier(const struct owned_state *model, const struct owned *region,
			    enum key_use use);
bool owned_key_was_reused(const struct owned_state *model, const struct owned *region,
			  enum key_use use);

/* Keeps the last few regions that had this key by then, however long they have been dead. */
void owned_keep(struct owned_state *model, const char *device, enum key_use use, uint32_t key,
		uint64_t time);
/* Between these two, keep again those that are still needed. The others may then go. */
void owned_begin_keeping(struct owned_state *model);
void owned_end_keeping(struct owned_state *model);

/* The first hole made in this range of the owner's addresses since the region's birth, or NULL. */
const struct hole *owned_find_hole(const struct owned *region, uint64_t address, uint64_t length,
				   uint64_t before);
