/* Regions that a process registers and deregisters. Dead ones are kept a while, for their keys. */
#pragma once

#include "base/multimap.h"
#include "model/core/origin.h"
#include "model/core/program.h"
#include "model/region/domain.h"
#include "model/region/region.h"
#include "model/region/shelf.h"
#include "schema/enums.h"

/* Of one flag, such as "IBV_ACCESS_REMOTE_WRITE". */
const char *access_name(enum access access);

enum key_use { KEY_LOCAL, KEY_REMOTE };

enum window_type { NOT_A_WINDOW, WINDOW_NEVER_BOUND, WINDOW_OF_PD, WINDOW_OF_QP };

/* What makes a region one binding of a memory window. It is then in no total and no view. */
struct binding {
	enum window_type type;
	uint32_t qpn;	      /* through which it was bound */
	uint32_t region_lkey; /* 0 if it is bound to nothing */
	const char *ending;   /* what its owner did to end it, as in "freed this key's window" */
};

struct user_region {
	struct region use;
	struct binding window;
	uint64_t handle;
	uint64_t scope; /* in which the handle is unique: a process or a device */
	struct domain domain;
	uint32_t keys[2]; /* by enum key_use */
	int32_t process;
	struct process *owner; /* once it is dead, only while its fate or holes are needed */
	uint64_t alive_at;     /* when it was last known to be */
	uint64_t ended_at;     /* 0 while it lives */
	const struct fate *ended_with; /* its process, if that took it along */
	uint32_t kept_in; /* in this round, a request that awaits its verdict may be about it */
	bool is_indirect; /* a key that leads to other keys, and has no memory of its own */
	bool reported_unmapped;
	struct link with_key[2];
	struct shelf_item in_list; /* of its process, or of the dead */
};

/* The others are only keys, and are in no total and no view. */
static inline bool user_region_has_memory(const struct user_region *region)
{
	return !region->window.type && !region->is_indirect;
}

static inline struct user_region_state *user_region_in(const struct origin *origin)
{
	return origin->state[MODEL_user_region];
}

struct user_region_state {
	/* Hears of each region as it ends; may be NULL. */
	void (*on_end)(struct origin *origin, struct user_region *region);
	struct shelf shelf; /* has the live ones */
	struct map by_handle;
	struct map by_key;
	struct user_region *last_found[2]; /* by enum key_use */
	struct map null_keys;
	struct link dead; /* the oldest first */
	size_t dead_count;
	struct link kept;
	uint32_t keeping; /* the round, from 1 */
};

struct user_region_fact {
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

void user_region_registered(struct origin *origin, const struct user_region_fact *fact);

/* `over_lkey` is 0 unless it leads to that one key, from `over_address` on. */
void user_indirect_key_made(struct origin *origin, struct user_region_fact fact, uint32_t over_lkey,
			    uint64_t over_address);

/* Only the event, process, handle and stack are used. */
void user_region_deregistered(struct origin *origin, const struct user_region_fact *fact);

/* The region exists, wherever it began. `meaning` is static. */
void user_region_found(struct origin *origin, const struct user_region_fact *fact,
		       const char *meaning);
bool user_region_has_ended(struct user_region_state *model, const struct user_region_fact *fact);

/* The kernel frees a region by itself: as its process lets the device go, or for another reason. */
void user_region_reclaimed(struct origin *origin, const struct user_region_fact *fact,
			   enum process_end how);
void user_region_torn_down(struct origin *origin, const struct user_region_fact *fact);
/* It has gone, though nothing says how or just when. */
void user_region_unlisted(struct origin *origin, const struct user_region_fact *fact);

/* For window.c. The fact has no lkey. */
void user_binding_begin(struct origin *origin, const struct user_region_fact *fact,
			struct binding binding, const char *meaning);
void user_binding_end(struct origin *origin, struct user_region *binding, uint64_t time);

/* The live ones, bindings too. */
struct link *user_regions_of(struct process *process);

/* How many of those are regions of a protection domain, or windows that are bound to a region. */
uint64_t user_regions_in_domain(struct process *process, uint64_t domain);
uint64_t user_bindings_to(struct process *process, const char *device, uint32_t lkey);

/* The one at a link of that list. It is good until the next is asked for. */
static inline const struct user_region *user_region_peek(const struct origin *origin,
							 const struct link *link)
{
	return shelf_peek(&user_region_in(origin)->shelf, link);
}

/* A sentence on the call stacks that hold the most bytes, interned. It may be a second old. */
const char *user_regions_describe(struct origin *origin, int32_t process);

/* Between these two, keep again the regions that are still needed. The others may then go. */
void user_region_begin_keeping(struct user_region_state *model);
void user_region_end_keeping(struct user_region_state *model);
