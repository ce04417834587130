#include "model/region/pages.h"

#include <inttypes.h>

#include "model/core/origin.h"
#include "model/region/fastreg.h"
#include "model/region/keyed.h"

/* A segment is one page of entries, each an address and a length. */
enum { SEGMENT_ENTRY_SIZE = 16 };

static const uint64_t NO_KEY = UINT64_C(1) << 63;

static uint64_t pages_per_segment(const struct origin *origin, const struct page_fact *fact)
{
	uint64_t kernel_page = fact->page_size;

	/* An FMR chooses a page size of its own. */
	if (fact->type == REGION_FMR || !is_page_size(kernel_page))
		kernel_page = origin_page_size(origin) ? origin_page_size(origin) : LEAST_PAGE_SIZE;
	return kernel_page / SEGMENT_ENTRY_SIZE;
}

/* The iova of the last use is still in the region: is it the one that the peer was given? */
static void check_last_iova(struct origin *origin, struct keyed_region *region,
			    const struct page_fact *fact)
{
	const struct mr *last = fastreg_find_key(fastreg_in(origin), fact->key);

	if (last && last->posted && last->use.life.object.device == fact->device &&
	    last->window.offset != fact->iova)
		keyed_condemn(origin, region, NULL, last->use.life.start_time, "last iova",
			      "was registered at iova 0x%" PRIx64
			      ", but its peer was told 0x%" PRIx64
			      ", so the peer's accesses miss it",
			      fact->iova, last->window.offset);
}

static struct keyed_region *begin(struct origin *origin, const struct page_fact *fact,
				  struct keyed_name name, uint64_t index)
{
	struct keyed_region *region = keyed_open(origin, name, fact->event, !index);
	struct region *use = &region->use;

	use->type = fact->type;
	use->life.is_kernels = fact->type != REGION_USER;
	use->geometry->page_size = fact->page_size;
	use->geometry->pages_per_segment = pages_per_segment(origin, fact);
	use->geometry->has_addresses = fact->address_is_real;
	region->cursor = (struct page_cursor){ .next_index = index, .whole = !index };
	use->life.object.has |= HAS_LEN | (fact->has_region ? HAS_KEY : 0);
	use->life.object.key = fact->key;
	use->key_may_lag = fact->type == REGION_FAST_REG;
	if (fact->has_region && fact->type != REGION_FAST_REG) {
		use->life.object.has |= HAS_ADDR;
		use->life.object.addr = fact->iova;
		use->life.object.len = fact->length;
		use->user_address = fact->user_base;
		keyed_count(origin, region);
	}
	return region;
}

static void check_page(struct origin *origin, struct keyed_region *region,
		       const struct page_fact *fact, const struct event *event)
{
	const struct geometry *geometry = region->use.geometry;
	uint64_t size = fact->page_size, known = origin_stated_page_size(origin);

	if (fact->type == REGION_FMR)
		return;
	if (!is_page_size(size) || size != geometry->page_size || (known && size != known))
		keyed_condemn(origin, region, event, 0, "page size",
			      "has a page of %" PRIu64
			      " bytes, which is not the kernel's page size",
			      size);
	else if (fact->address_is_real && fact->address % size)
		keyed_condemn(origin, region, event, 0, "alignment",
			      "has a page at 0x%" PRIx64 ", which is not page aligned",
			      fact->address);
	else if (fact->page_in_segment >= geometry->pages_per_segment)
		keyed_condemn(origin, region, event, 0, "segment",
			      "has a page in place %u of a segment that holds %" PRIu64,
			      fact->page_in_segment, geometry->pages_per_segment);
	else
		origin->inferred_page_size = size;
}

static void check_region_fields(struct origin *origin, struct keyed_region *region,
				const struct page_fact *fact, const struct event *event,
				uint64_t index)
{
	uint64_t size = fact->page_size;

	if (!fact->has_region || fact->type == REGION_FMR || !is_page_size(size))
		return;
	if (fact->type == REGION_FAST_REG) {
		if (fact->length != (index + 1) * size)
			keyed_condemn(origin, region, event, 0, "running length",
				      "counts %" PRIu64 " bytes in its first %" PRIu64 " pages",
				      fact->length, index + 1);
	} else if (fact->offset != fact->user_base % size) {
		keyed_condemn(origin, region, event, 0, "offset",
			      "has offset %u, but its address 0x%" PRIx64 " lies %" PRIu64
			      " bytes into a page",
			      fact->offset, fact->user_base, fact->user_base % size);
	} else if (fact->iova % size != fact->offset) {
		keyed_condemn(origin, region, event, 0, "iova offset",
			      "has iova 0x%" PRIx64 " and address 0x%" PRIx64
			      ", which lie at different offsets in a page",
			      fact->iova, fact->user_base);
	} else if (index >= pages_spanned(fact->offset, fact->length, size)) {
		keyed_condemn(origin, region, event, 0, "too many pages",
			      "has a page with index %" PRIu64 ", but %" PRIu64
			      " bytes at offset %u need only %" PRIu64 " pages",
			      index, fact->length, fact->offset,
			      pages_spanned(fact->offset, fact->length, size));
	}
}

static void check_order(struct origin *origin, struct keyed_region *region,
			const struct page_fact *fact, const struct event *event, uint64_t index,
			uint64_t last_time)
{
	if (index == region->cursor.next_index)
		return;
	region->cursor.whole = false;
	/* With no key, pages of two regions cannot be told apart. */
	if (origin->trace->unaccounted || !fact->has_region)
		origin_suspect_loss(origin, last_time);
	else if (fact->type != REGION_FMR)
		keyed_condemn(origin, region, event, last_time, "order",
			      "goes from page %" PRIu64 " to page %" PRIu64,
			      region->cursor.next_index - 1, index);
}

void pages_entered(struct origin *origin, const struct page_fact *fact)
{
	struct keyed_name name = { fact->family, fact->device,
				   fact->has_region ? fact->key >> 8
						    : NO_KEY | task_of(fact->event) };
	struct keyed_region *region = keyed_find(keyed_in(origin), name.device, name.identity);
	uint64_t index = fact->segment * pages_per_segment(origin, fact) + fact->page_in_segment;
	bool mapped_since_last_use = region;
	bool first = !region || region->cursor.finished || index < region->cursor.next_index ||
		     region->use.type != fact->type;

	if (first)
		region = begin(origin, fact, name, index);

	struct life *life = &region->use.life;
	struct geometry *geometry = region->use.geometry;
	uint64_t last_time = life->last_time;
	bool sized = fact->has_region && fact->type != REGION_FAST_REG;
	bool last = sized && is_page_size(fact->page_size) &&
		    index + 1 == pages_spanned(fact->iova, fact->length, fact->page_size);

	/* A gigabyte is 262,144 of these events, so the evidence keeps only the ends. */
	if (first || last)
		life_note(life, fact->event,
			  first ? "the first page is entered in its table"
				: "the last page is entered");
	life->last_time = fact->event->time;

	const struct event *unnoted = first || last ? NULL : fact->event;

	if (!index && fact->has_region && fact->type == REGION_FAST_REG && !mapped_since_last_use)
		check_last_iova(origin, region, fact);
	check_page(origin, region, fact, unnoted);
	check_region_fields(origin, region, fact, unnoted, index);
	check_order(origin, region, fact, unnoted, index, last_time);
	page_table_add(&geometry->table, index,
		       fact->address_is_real ? fact->address : index * fact->page_size,
		       fact->page_size);
	geometry->pages = region->cursor.next_index = index + 1;
	if (!sized)
		life->object.len = geometry->pages * fact->page_size;
	/* An interrupt may have mapped another region in this task's name meanwhile. */
	if (region->task == task_of(fact->event))
		map_put(&keyed_in(origin)->by_task, region->task, 0, region);
}

static void check_mapping(struct origin *origin, struct keyed_region *region,
			  const struct mapping_fact *fact)
{
	const struct geometry *geometry = region->use.geometry;
	uint64_t size = geometry->page_size, since = region->use.life.start_time, first_page;

	if (fact->iova != fact->core_iova || fact->user_base != fact->core_iova)
		keyed_condemn(origin, region, NULL, 0, "iova",
			      "was mapped at iova 0x%" PRIx64
			      ", but the driver keeps iova 0x%" PRIx64 " and base 0x%" PRIx64,
			      fact->core_iova, fact->iova, fact->user_base);
	if (!region->cursor.whole || !is_page_size(size))
		return;
	if (geometry->has_addresses && page_table_find(&geometry->table, 0, size, &first_page) &&
	    fact->iova - first_page >= size)
		keyed_condemn(origin, region, NULL, since, "first page",
			      "has iova 0x%" PRIx64
			      ", which is not in its first page at 0x%" PRIx64,
			      fact->iova, first_page);
	/* One page more is legal: the map stopped at the region's capacity. */
	if (geometry->pages < pages_spanned(fact->iova, fact->length, size))
		keyed_condemn(origin, region, NULL, since, "too few pages",
			      "has %" PRIu64 " pages, but its %" PRIu64 " bytes at iova 0x%" PRIx64
			      " need %" PRIu64,
			      geometry->pages, fact->length, fact->iova,
			      pages_spanned(fact->iova, fact->length, size));
}

void pages_mapped(struct origin *origin, const struct mapping_fact *fact)
{
	struct keyed_region *region = keyed_last_of_task(keyed_in(origin), fact->event);

	/* A map that was refused has no pages, and shows the values of the use before. */
	if (!region || region->cursor.finished || region->use.type != REGION_FAST_REG ||
	    region->use.life.object.device != fact->device || !fact->device)
		return;

	struct life *life = &region->use.life;

	region->cursor.finished = true;
	life->object.has |= HAS_ADDR;
	life->object.addr = fact->iova;
	life->object.len = fact->length;
	life_note(life, fact->event, "its pages are mapped");
	check_mapping(origin, region, fact);
	keyed_count(origin, region);
}

void pages_accessed(struct origin *origin, const struct access_fact *fact)
{
	struct keyed_region *region = keyed_find(keyed_in(origin), fact->device, fact->key >> 8);

	if (!fact->key || !region || region->use.type != REGION_USER ||
	    region->use.life.object.key != fact->key)
		return;

	struct life *life = &region->use.life;
	uint64_t distance = fact->address - region->use.user_address;

	if (distance <= life->object.len && fact->length <= life->object.len - distance) {
		life_note(life, fact->event, "used as a local buffer");
		return;
	}
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "missed registration",
			       .object = &life->object,
			       .evidence = &life->evidence,
			       .event = fact->event,
			       .advice = "Start recording before the program does, with a buffer "
					 "that holds one event for each page." },
	      "The driver accepted key 0x%x for %" PRIu64 " bytes at 0x%" PRIx64
	      ", outside the range that the trace gives for it. Most likely the key was registered "
	      "again, unseen.",
	      fact->key, fact->length, fact->address);
	keyed_retire(origin, region, LIFE_END_UNTRACED);
}
