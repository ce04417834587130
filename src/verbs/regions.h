/* The key table: live regions, and which of their pages the program has lost. */
#pragma once

#include "schema/enums.h"
#include "verbs/backing.h"
#include "verbs/device.h"
#include "verbs/domain.h"
#include "verbs/maps.h"

struct region_facts {
	struct domain domain;
	uint64_t mr, addr, iova, length, stack;
	uint32_t lkey, rkey, access;
	enum memory_kind kind;
};

struct region;

/* `context` is NULL if the tracer has no record of it. */
void region_add(struct context *context, const struct region_facts *facts);
/* NULL if the tracer did not see this one registered. Fills `facts` otherwise. */
struct region *region_of(const struct ibv_mr *mr, struct region_facts *facts);
void region_remove(struct region *region);
void regions_close(const struct context *context);
void regions_disown(void);
bool regions_were_inherited(void);
/* Whether any was recorded, but left out of the table, as for want of memory. */
bool regions_were_left_out(void);

/* Of the regions that pin the host's pages. */
struct region_census {
	uint32_t regions, partial; /* The second counts those that share a page with other data. */
	struct region_facts example; /* One of those, if there is any. */
	const struct device *device;
};

struct region_census regions_census(void);

/* Where an SGE's bytes are, or 0 unless they are in this process's pinned pages. */
uint64_t host_address_of(const struct device *device, const struct ibv_sge *sge);

/* What a request asks of a key. */
struct key_use {
	const struct device *device;
	struct domain domain;
	uint64_t addr, length;
	uint32_t key, access;
	bool remote;
};

/* A use of shared pages, which the process may still have in another mapping. */
struct shared_loss {
	struct region *region; /* NULL if there is no such doubt. */
	uint64_t serial;
	struct backing backing;
};

/* These need the tables' lock. The second is true only once for a region. */
bool key_is_wrong(const struct key_use *use);
bool key_first_touches_lost_pages(const struct key_use *use, struct shared_loss *loss);

/* Asks the kernel, so no lock may be held. If the pages are mapped, the region is whole again. */
bool shared_loss_is_real(const struct shared_loss *loss);

/* Only mremap can give anonymous shared memory a second mapping. */
extern atomic_bool has_remapped;

/* Counting filters, which let the hooks on hot paths skip the lock. */
enum { KEY_FILTER_BITS = 12, ZONE_SHIFT = 26, ZONES = 4096 };
extern _Atomic uint32_t stale_regions, stale_keys[1 << KEY_FILTER_BITS], zone_regions[ZONES];
extern _Atomic uint64_t watched_regions, last_registration;

static inline _Atomic uint32_t *stale_key_count(uint32_t key)
{
	return &stale_keys[(key * 0x9e3779b1U) >> (32 - KEY_FILTER_BITS)];
}

static inline bool key_may_be_stale(uint32_t key)
{
	return load_relaxed(stale_key_count(key)) != 0;
}

static inline bool regions_may_be_in(uintptr_t start, uintptr_t end)
{
	for (uintptr_t zone = start >> ZONE_SHIFT, tried = 0;
	     zone <= (end - 1) >> ZONE_SHIFT && tried < ZONES; zone++, tried++)
		if (load_relaxed(&zone_regions[zone % ZONES]))
			return true;
	return false;
}

/*
 * Taken before a call that may drop pages; 0 if there is nothing to watch. Another thread may map
 * and register the same addresses before that call returns, and its region has lost nothing.
 */
static inline uint64_t regions_so_far(void)
{
	return load_relaxed(&watched_regions) ? load_relaxed(&last_registration) : 0;
}

bool regions_overlap(uintptr_t start, uintptr_t end);
/* Whether all the regions that these pages are part of begin in private memory. */
bool regions_are_private(uintptr_t start, uintptr_t end);
/* Before a call that may take away the mappings of these pages. Keeps errno. */
void pages_may_be_unmapped(uint64_t so_far, uintptr_t start, uintptr_t end);
/* These whole pages are gone. Records that if a region loses any by it. Keeps errno. */
void pages_dropped(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how);
/* Likewise, and they are known not to be shared. */
void private_pages_dropped(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how);
/* Likewise, from the shared memory itself. */
void pages_punched(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how);
