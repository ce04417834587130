#include "verbs/regions.h"

#include <stdlib.h>

#include "verbs/events.h"
#include "verbs/growing_table.h"
#include "verbs/notes.h"
#include "verbs/ranges.h"
#include "verbs/unwinding.h"
#include "verbs/windows.h"

struct region {
	struct pooled pooled;
	struct listing by_mr, by_lkey, by_rkey, by_context;
	const struct context *context; /* NULL while the record is free. */
	struct device *device;
	struct region_facts facts;
	uint64_t serial;
	struct range pages;
	struct backing backing; /* Of the first page. */
	struct enquiry enquiry;
	uint64_t *lost; /* A bit for each page. NULL unless these are pinned pages of the host. */
	uint64_t few_lost; /* Serves as `lost` for a small region. */
	bool is_punched;   /* And so no other mapping has its lost pages. */
	enum { INTACT, STALE, REPORTED } state;
};

_Atomic uint32_t stale_regions, stale_keys[1 << KEY_FILTER_BITS], zone_regions[ZONES];
_Atomic uint64_t watched_regions, last_registration;
atomic_bool has_remapped;

static struct growing_table by_mr, by_lkey, by_rkey, by_context;
static struct pool pool;
static struct range *watched;
static bool inherited;
static atomic_bool left_out;

static struct region *region_listed(struct listing *listing, size_t offset)
{
	return listing ? (void *)((char *)listing - offset) : NULL;
}

#define find_region(table, key) \
	region_listed(growing_table_find(&(table), key), offsetof(struct region, table))

static void count_watched(const struct range *pages, int change)
{
	for (uintptr_t zone = pages->start >> ZONE_SHIFT; zone <= (pages->end - 1) >> ZONE_SHIFT;
	     zone++)
		zone_regions[zone % ZONES] += (uint32_t)change;
	watched_regions += (uint64_t)change;
}

static void count_stale(const struct region *region, int change)
{
	*stale_key_count(region->facts.lkey) += (uint32_t)change;
	*stale_key_count(region->facts.rkey) += (uint32_t)change;
	stale_regions += (uint32_t)change;
}

void region_add(struct context *context, const struct region_facts *facts)
{
	struct region *region = context ? pool_get(&pool, sizeof(*region)) : NULL;

	if (!region) {
		left_out = true;
		return;
	}
	region->device = context->device;
	region->facts = *facts;
	region->state = INTACT;
	region->is_punched = false;
	region->lost = NULL;
	if (facts->kind == MEMORY_HOST && facts->length) {
		region->pages.start = page_down(facts->addr);
		region->pages.end = page_up(facts->addr + facts->length);
		size_t pages = (region->pages.end - region->pages.start) / page_size();
		region->backing = backing_of(region->pages.start);
		region->few_lost = 0;
		region->lost = pages <= 64 ? &region->few_lost
					   : calloc(pages / 64 + 1, sizeof(*region->lost));
		if (!region->lost)
			note(NOTE_NO_MEMORY);
	}
	tables_lock();
	region->context = context;
	region->serial = ++last_registration;
	region->device->regions++;
	growing_table_add(&by_mr, &region->by_mr, facts->mr);
	growing_table_add(&by_lkey, &region->by_lkey, device_key(region->device, facts->lkey));
	growing_table_add(&by_rkey, &region->by_rkey, device_key(region->device, facts->rkey));
	growing_table_add(&by_context, &region->by_context, (uintptr_t)context);
	if (region->lost) {
		watched = ranges_add(watched, &region->pages);
		count_watched(&region->pages, 1);
		if (region->backing.kind == BACKING_UNKNOWN)
			enquiry_open(&region->enquiry, region->pages.start, region->serial,
				     &region->backing);
	}
	tables_unlock();
}

struct region *region_of(const struct ibv_mr *mr, struct region_facts *facts)
{
	tables_lock();
	struct region *region = find_region(by_mr, (uintptr_t)mr);
	if (region)
		*facts = region->facts;
	tables_unlock();
	return region;
}

void region_remove(struct region *region)
{
	uint64_t *allocated = region->lost == &region->few_lost ? NULL : region->lost;

	tables_lock();
	region->context = NULL;
	region->device->regions--;
	growing_table_remove(&by_mr, &region->by_mr);
	growing_table_remove(&by_lkey, &region->by_lkey);
	growing_table_remove(&by_rkey, &region->by_rkey);
	growing_table_remove(&by_context, &region->by_context);
	enquiry_close(&region->enquiry);
	if (region->lost) {
		watched = ranges_remove(watched, &region->pages);
		count_watched(&region->pages, -1);
	}
	if (region->state == STALE)
		count_stale(region, -1);
	pool_put(&pool, &region->pooled);
	tables_unlock();
	free(allocated);
}

void regions_close(const struct context *context)
{
	for (;;) {
		tables_lock();
		struct region *region = find_region(by_context, (uintptr_t)context);
		tables_unlock();
		if (!region)
			return;
		region_remove(region);
	}
}

/* Another thread may have been changing all this at the fork, so it is dropped, not taken apart. */
void regions_disown(void)
{
	if (!last_registration)
		return;
	inherited = true;
	memset(&by_mr, 0, sizeof(by_mr));
	memset(&by_lkey, 0, sizeof(by_lkey));
	memset(&by_rkey, 0, sizeof(by_rkey));
	memset(&by_context, 0, sizeof(by_context));
	enquiries_disown();
	memset(&pool, 0, sizeof(pool));
	memset((void *)stale_keys, 0, sizeof(stale_keys));
	memset((void *)zone_regions, 0, sizeof(zone_regions));
	watched = NULL;
	watched_regions = 0;
	last_registration = 0;
	stale_regions = 0;
	for (struct device *device = first_device(); device; device = device->next)
		device->regions = 0;
}

bool regions_were_inherited(void)
{
	return inherited;
}

bool regions_were_left_out(void)
{
	return left_out;
}

struct region_census regions_census(void)
{
	struct region_census census = { 0 };

	tables_lock();
	pool_for_each(&pool, struct region, region) {
		if (!region->context || !region->lost)
			continue;
		bool is_partial = region->pages.end - region->pages.start != region->facts.length;
		census.regions++;
		census.partial += is_partial;
		if (is_partial || !census.partial) {
			census.example = region->facts;
			census.device = region->device;
		}
	}
	tables_unlock();
	return census;
}

static struct region *region_for(const struct key_use *use)
{
	uint64_t key = device_key(use->device, use->key);

	return use->remote ? find_region(by_rkey, key) : find_region(by_lkey, key);
}

static bool covers(const struct region_facts *facts, const struct key_use *use)
{
	return use->addr >= facts->iova && use->length <= facts->length &&
	       use->addr - facts->iova <= facts->length - use->length;
}

/* The use must be within the region, and not empty. */
static bool touches_lost_pages(const struct region *region, const struct key_use *use)
{
	if (region->state == INTACT)
		return false;
	uint64_t offset = use->addr - region->facts.iova + region->facts.addr - region->pages.start;
	uint64_t last = (offset + use->length - 1) / page_size();
	for (uint64_t page = offset / page_size(); page <= last; page++)
		if (region->lost[page / 64] >> page % 64 & 1)
			return true;
	return false;
}

uint64_t host_address_of(const struct device *device, const struct ibv_sge *sge)
{
	const struct key_use use = {
		.device = device, .addr = sge->addr, .length = sge->length, .key = sge->lkey
	};
	uint64_t address = 0;

	tables_lock();
	const struct region *region = region_for(&use);
	if (region && use.length && covers(&region->facts, &use) &&
	    !touches_lost_pages(region, &use) &&
	    (region->facts.kind == MEMORY_HOST || region->facts.kind == MEMORY_ON_DEMAND))
		address = use.addr - region->facts.iova + region->facts.addr;
	tables_unlock();
	return address;
}

bool key_is_wrong(const struct key_use *use)
{
	const struct region *region = region_for(use);

	if (!use->length || (!use->remote && is_null_key(use->device, use->key)))
		return false;
	if (!region && (left_out || (use->remote && load_relaxed(&has_windows))))
		return false;
	return !region || !covers(&region->facts, use) ||
	       domains_differ(region->facts.domain, use->domain) ||
	       (use->access & ~region->facts.access) || touches_lost_pages(region, use);
}

static bool may_keep_lost_pages(const struct region *region)
{
	return region->backing.kind != BACKING_PRIVATE && !region->is_punched;
}

bool key_first_touches_lost_pages(const struct key_use *use, struct shared_loss *loss)
{
	struct region *region = region_for(use);

	if (!region || region->state != STALE || !use->length || !covers(&region->facts, use) ||
	    !touches_lost_pages(region, use))
		return false;
	region->state = REPORTED;
	count_stale(region, -1);

	bool may_be_mapped = may_keep_lost_pages(region) &&
			     (region->backing.kind != BACKING_ANONYMOUS || has_remapped);
	*loss = (struct shared_loss){ may_be_mapped ? region : NULL, region->serial,
				      region->backing };
	loss->backing.offset +=
		use->addr - region->facts.iova + region->facts.addr - region->pages.start;
	return true;
}

bool shared_loss_is_real(const struct shared_loss *loss)
{
	struct region *region = loss->region;
	bool is_mapped = backing_is_mapped(loss->backing);

	tables_lock();
	if (is_mapped && region->context && region->serial == loss->serial) {
		size_t pages = (region->pages.end - region->pages.start) / page_size();

		memset(region->lost, 0, (pages + 63) / 64 * sizeof(*region->lost));
		region->state = INTACT;
	}
	tables_unlock();
	return !is_mapped;
}

bool regions_overlap(uintptr_t start, uintptr_t end)
{
	if (start >= end || !regions_may_be_in(start, end))
		return false;
	tables_lock();
	bool found = ranges_first(watched, start, end);
	tables_unlock();
	return found;
}

struct backings_found {
	bool not_private, open_enquiry;
};

static void add_backing(struct range *pages, void *argument)
{
	const struct region *region = container_of(pages, struct region, pages);
	struct backings_found *found = argument;

	found->not_private |= region->backing.kind != BACKING_PRIVATE;
	found->open_enquiry |= region->enquiry.answer != NULL;
}

static struct backings_found backings_in(uintptr_t start, uintptr_t end)
{
	struct backings_found found = { 0 };

	if (start >= end || !regions_may_be_in(start, end))
		return found;
	tables_lock();
	ranges_visit(watched, start, end, add_backing, &found);
	tables_unlock();
	return found;
}

bool regions_are_private(uintptr_t start, uintptr_t end)
{
	return !backings_in(start, end).not_private;
}

void pages_may_be_unmapped(uint64_t so_far, uintptr_t start, uintptr_t end)
{
	if (so_far && load_relaxed(&open_enquiries) && backings_in(start, end).open_enquiry)
		enquiries_answer(so_far);
}

struct drop {
	uint64_t so_far;
	uintptr_t start, end;
	bool from_file; /* And so from every mapping of them. */
	bool is_private, took_pages, shared;
};

static void lose_pages(struct range *pages, void *argument)
{
	struct region *region = container_of(pages, struct region, pages);
	struct drop *drop = argument;
	uint64_t first = (max_u64(drop->start, pages->start) - pages->start) / page_size();
	uint64_t end = (min_u64(drop->end, pages->end) - pages->start) / page_size();

	if (region->serial > drop->so_far)
		return;
	/* What is mapped there from now on says nothing of the region. */
	if (!drop->is_private || !first)
		enquiry_close(&region->enquiry);
	/* A backing is that of the first page. */
	if (drop->is_private && !first && region->backing.kind == BACKING_UNKNOWN)
		region->backing.kind = BACKING_PRIVATE;
	region->is_punched |= drop->from_file;
	drop->shared |= may_keep_lost_pages(region);
	for (uint64_t page = first; page < end; page++) {
		uint64_t bit = UINT64_C(1) << page % 64;
		drop->took_pages |= !(region->lost[page / 64] & bit);
		region->lost[page / 64] |= bit;
	}
	if (region->state == INTACT) {
		region->state = STALE;
		count_stale(region, 1);
	}
}

static void record_drop(struct drop *drop, const char *how)
{
	if (!drop->so_far || !regions_overlap(drop->start, drop->end))
		return;
	KEEP_ERRNO;
	uint64_t stack = stack_in_any_context();
	tables_lock();
	ranges_visit(watched, drop->start, drop->end, lose_pages, drop);
	/* Under the lock, so that it comes before any request that is found to use these pages. */
	if (drop->took_pages)
		EMIT(verbs_unmap, .addr = drop->start, .length = drop->end - drop->start,
		     .how = how, .shared = drop->shared, .stack = stack);
	tables_unlock();
}

void pages_dropped(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how)
{
	record_drop(&(struct drop){ .so_far = so_far, .start = start, .end = end }, how);
}

void private_pages_dropped(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how)
{
	record_drop(
		&(struct drop){ .so_far = so_far, .start = start, .end = end, .is_private = true },
		how);
}

void pages_punched(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how)
{
	record_drop(
		&(struct drop){ .so_far = so_far, .start = start, .end = end, .from_file = true },
		how);
}
