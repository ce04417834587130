#include "model/region/buffer.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/core/origin.h"
#include "model/region/keyed.h"

enum { MAX_WAITING = 4096, MAX_HOPS = 3, MAX_FAST_REG_PAGES = 512, LARGEST_KERNEL_PAGE = 65536 };

/* The device's mask of page sizes has 32 bits. */
static const uint64_t LARGEST_DEVICE_PAGE = UINT64_C(1) << 31;

static void buffer_init(struct origin *origin)
{
	list_init(&buffer_in(origin)->waiting);
}

static void forget(struct buffer_state *model, struct buffer *buffer)
{
	map_remove(&model->by_task, buffer->task, 0);
	list_remove(&buffer->in_model);
	evidence_free(&buffer->life.evidence);
	free(buffer);
}

static void retire(struct origin *origin, struct buffer *buffer, const char *outcome)
{
	buffer->life.end = LIFE_END_UNTRACED;
	buffer->life.outcome = outcome;
	origin_retire(origin, &buffer->life);
	forget(buffer_in(origin), buffer);
}

/* clang-format off */
static const struct column columns[] = {
	{ "parts", CELL_NUMBER, false }, { "page_size", CELL_NUMBER, false },
	{ "table_only", CELL_BOOL, false },
	{ "size0", CELL_NUMBER, false }, { "hops0", CELL_NUMBER, false },
	{ "size1", CELL_NUMBER, false }, { "hops1", CELL_NUMBER, false },
	{ "size2", CELL_NUMBER, false }, { "hops2", CELL_NUMBER, false }, { "key", CELL_HEX, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct buffer *buffer = buffer_of(life);
	const struct buffer_request *request = &buffer->request;

	*cell++ = number_if(true, request->part_count);
	*cell++ = number_if(request->page_size, request->page_size);
	*cell++ = number_if(true, request->table_only);
	for (size_t i = 0; i < BUFFER_MAX_PARTS; i++) {
		*cell++ = number_if(true, request->parts[i].size);
		*cell++ = number_if(true, request->parts[i].hops);
	}
	*cell = number_if(life->object.has & HAS_KEY, life->object.key);
}

static const struct life_class buffer_class = {
	.name = "buffer",
	.plural = "buffers",
	.title = "Buffer",
	.help = "each buffer that a driver was asked for",
	.columns = columns,
	.cells = fill_cells,
};

void buffer_requested(struct origin *origin, const struct event *event, const char *family,
		      const struct buffer_request *request)
{
	struct buffer_state *model = buffer_in(origin);
	struct buffer *buffer = map_get(&model->by_task, task_of(event), 0);

	if (!buffer && model->by_task.count == MAX_WAITING)
		buffer = container_of(model->waiting.next, struct buffer, in_model);
	if (buffer)
		retire(origin, buffer, "other");
	buffer = xcalloc(1, sizeof(*buffer));
	life_begin(&buffer->life, &buffer_class, event, true);
	life_note(&buffer->life, event, "a buffer is asked for");
	buffer->life.family = family;
	buffer->life.object.has |= HAS_LEN;
	for (size_t i = 0; i < BUFFER_MAX_PARTS; i++)
		buffer->life.object.len += request->parts[i].size;
	buffer->request = *request;
	buffer->task = task_of(event);
	map_put(&model->by_task, buffer->task, 0, buffer);
	list_append(&model->waiting, &buffer->in_model);
	region_totals(origin)->buffers++;
}

static void claim_request(struct origin *origin, struct region *use,
			  const struct built_region_fact *fact)
{
	struct buffer *buffer = map_get(&buffer_in(origin)->by_task, task_of(fact->event), 0);

	if (!buffer || fact->type == REGION_DMA || buffer->request.part_count != 1 ||
	    buffer->request.parts[0].size != (uint32_t)fact->size)
		return;
	use->geometry->has_request = true;
	use->geometry->asked_size = buffer->request.parts[0].size;
	use->geometry->asked_hops = buffer->request.parts[0].hops;
	use->geometry->asked_page_size = buffer->request.page_size;
	evidence_append(&use->life.evidence, &buffer->life.evidence);
	buffer->life.object.has |= HAS_KEY;
	buffer->life.object.key = fact->key;
	retire(origin, buffer, "region");
}

/* Each level is a table of four kernel pages, with eight bytes an entry. */
static uint64_t pages_reached(uint32_t hops, uint64_t kernel_page)
{
	uint64_t pages = 1;

	for (uint32_t hop = 0; hop < hops; hop++)
		pages *= kernel_page / 2;
	return pages;
}

static void check_user_region(struct origin *origin, struct keyed_region *region,
			      const struct built_region_fact *fact)
{
	struct geometry *geometry = region->use.geometry;
	uint64_t kernel_page =
		origin_page_size(origin) ? origin_page_size(origin) : LARGEST_KERNEL_PAGE;

	for (uint64_t size = LEAST_PAGE_SIZE; size <= LARGEST_DEVICE_PAGE; size *= 2) {
		if ((uint32_t)pages_spanned(fact->iova, fact->size, size) != fact->pages)
			continue;
		geometry->page_size = geometry->page_size ? geometry->page_size : size;
		geometry->largest_page_size = size;
	}
	if (!geometry->page_size && fact->size)
		keyed_condemn(origin, region, NULL, 0, "page count",
			      "has %u pages, but no page size gives that many for %" PRIu64
			      " bytes at iova 0x%" PRIx64,
			      fact->pages, fact->size, fact->iova);
	else if (fact->hops > MAX_HOPS)
		keyed_condemn(origin, region, NULL, 0, "hops",
			      "has %u hops, and the device allows %d", fact->hops, MAX_HOPS);
	else if (fact->pages > pages_reached(fact->hops, kernel_page))
		keyed_condemn(origin, region, NULL, 0, "reach",
			      "has %u pages, but %u hop%s can reach only %" PRIu64
			      " with kernel pages of %s",
			      fact->pages, fact->hops, plural(fact->hops),
			      pages_reached(fact->hops, kernel_page), show_bytes(kernel_page).text);
}

/* It is sized in kernel pages, which is how text gives their size away. */
static void check_fast_region(struct origin *origin, struct keyed_region *region,
			      const struct built_region_fact *fact)
{
	uint64_t size = fact->pages && fact->size % fact->pages == 0 ? fact->size / fact->pages : 0;

	if (!is_page_size(size) || size > LARGEST_KERNEL_PAGE ||
	    (origin_page_size(origin) && size != origin_page_size(origin))) {
		keyed_condemn(origin, region, NULL, 0, "fast size",
			      "is for fast registration, but its %" PRIu64
			      " bytes are not %u kernel pages",
			      fact->size, fact->pages);
		return;
	}
	origin->inferred_page_size = region->use.geometry->page_size = size;
	if (fact->iova || fact->hops != 1 || fact->pages > MAX_FAST_REG_PAGES)
		keyed_condemn(origin, region, NULL, 0, "fast shape",
			      "is for fast registration, so it must have iova 0, one hop and at "
			      "most %d pages; it has 0x%" PRIx64 ", %u and %u",
			      MAX_FAST_REG_PAGES, fact->iova, fact->hops, fact->pages);
}

void buffer_region_built(struct origin *origin, const struct built_region_fact *fact)
{
	struct keyed_region *region = keyed_open(
		origin, (struct keyed_name){ fact->family, NULL, fact->key }, fact->event, true);
	struct region *use = &region->use;

	use->type = fact->type;
	use->life.is_kernels = fact->type != REGION_USER;
	use->has_pd = true;
	use->pd = fact->pd;
	use->key_may_lag = fact->type == REGION_FAST_REG;
	use->life.object.has |= HAS_KEY | HAS_LEN | (fact->type == REGION_USER ? HAS_ADDR : 0);
	use->life.object.key = fact->key;
	use->life.object.addr = fact->iova;
	use->life.object.len = fact->size;
	use->geometry->has_hops = true;
	use->geometry->hops = fact->hops;
	use->geometry->pages = fact->pages;
	region->cursor.finished = true;
	claim_request(origin, use, fact);
	life_note(&use->life, fact->event, "the driver has built the region");
	keyed_count(origin, region);
	if (fact->type == REGION_USER)
		check_user_region(origin, region, fact);
	else if (fact->type == REGION_FAST_REG)
		check_fast_region(origin, region, fact);
}

static void buffer_finish(struct origin *origin)
{
	list_for_each(link, &buffer_in(origin)->waiting)
		retire(origin, container_of(link, struct buffer, in_model), "other");
}

static void buffer_free(struct origin *origin)
{
	struct buffer_state *model = buffer_in(origin);

	list_for_each(link, &model->waiting)
		forget(model, container_of(link, struct buffer, in_model));
	map_free(&model->by_task, NULL);
}

const struct model buffer_model = {
	.state_size = sizeof(struct buffer_state),
	.init = buffer_init,
	.finish = buffer_finish,
	.release = buffer_free,
	.life = &buffer_class,
};
