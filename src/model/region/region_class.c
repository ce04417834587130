/* A use of a region, as every output shows it. */
#include <inttypes.h>

#include "base/units.h"
#include "model/region/region.h"

/* clang-format off */
static const struct column columns[] = {
	{ "type", CELL_TEXT, false }, { "key", CELL_HEX, false }, { "mr", CELL_NUMBER, false },
	{ "addr", CELL_HEX, false }, { "len", CELL_NUMBER, false }, { "user_addr", CELL_HEX, true },
	{ "xid", CELL_HEX, true }, { "pd", CELL_NUMBER, true }, { "pages", CELL_NUMBER, false },
	{ "page_size", CELL_NUMBER, false }, { "hops", CELL_NUMBER, false },
	{ "asked_size", CELL_NUMBER, true }, { "asked_page_size", CELL_NUMBER, true },
	{ "asked_hops", CELL_NUMBER, false }, { "duration_us", CELL_DURATION, false },
	{ "exposure_us", CELL_DURATION, false }, { "lkey", CELL_HEX, true },
	{ "access", CELL_HEX, false }, { "memory", CELL_TEXT, false },
	{ "pinned", CELL_NUMBER, true }, { "cgroup", CELL_TEXT, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct region *region = region_of(life);
	static const struct geometry none;
	const struct geometry *geometry = region->geometry ? region->geometry : &none;
	const struct object *object = &life->object;
	uint64_t exposure;
	bool exposed = region_exposure(region, &exposure);

	*cell++ = text_cell(region_type_name(region->type));
	*cell++ = number_if(object->has & HAS_KEY, object->key);
	*cell++ = (struct cell){ .known = object->has & (HAS_MR | HAS_MR_POINTER),
				 .as_hex = object->has & HAS_MR_POINTER,
				 .number = object->mr };
	*cell++ = number_if(object->has & HAS_ADDR, object->addr);
	*cell++ = number_if(object->has & HAS_LEN, object->len);
	*cell++ = number_if(region->user_address, region->user_address);
	*cell++ = number_if(object->has & HAS_XID, object->xid);
	*cell++ = number_if(region->has_pd, region->pd);
	*cell++ = number_if(geometry->pages, geometry->pages);
	*cell++ = number_if(geometry->page_size, geometry->page_size);
	*cell++ = number_if(geometry->has_hops, geometry->hops);
	*cell++ = number_if(geometry->has_request, geometry->asked_size);
	*cell++ = number_if(geometry->has_request, geometry->asked_page_size);
	*cell++ = number_if(geometry->has_request, geometry->asked_hops);
	*cell++ = life_duration(life);
	*cell++ = number_if(exposed, exposure);
	*cell++ = number_if(region->has_access || region->lkey, region->lkey);
	*cell++ = number_if(region->has_access, region->access);
	*cell++ = text_cell(region->has_access ? memory_kind_name(region->memory) : NULL);
	*cell++ = number_if(region->pinned, region->pinned);
	*cell = text_cell(object->cgroup);
}

enum { MAPPED, REGISTERED, INVALIDATING };

static const struct phase_kind phases[] = {
	[MAPPED] = { "mapped", ROLE_PREPARING },
	[REGISTERED] = { "registered", ROLE_ACTIVE },
	[INVALIDATING] = { "being invalidated", ROLE_ENDING },
	{ 0 },
};

static void draw(const struct life *life, struct bar *bar)
{
	const struct region *region = region_of(life);

	if (region->type == REGION_FAST_REG && life->start_seen)
		bar_enter(bar, &phases[REGISTERED], region->exposed_at);
	else
		bar->phases[0].kind = &phases[REGISTERED];
	bar_enter(bar, &phases[INVALIDATING],
		  region->invalidating_at ? region->invalidating_at : region->invalid_at);
	bar_point_at_end(bar, life, "release");
}

static bool holds_bytes(const struct life *life, struct stretch *extent)
{
	(void)extent;
	return life->start_seen && !region_of(life)->endless &&
	       region_of(life)->memory != MEMORY_ON_DEMAND;
}

static const struct chart charts[] = {
	{ "registered", "Bytes registered", CHART_BYTES, ROLE_ACTIVE, holds_bytes },
	REGISTRATIONS_CHART,
	{ 0 },
};

static void tell_geometry(struct rows *rows, const struct geometry *geometry)
{
	struct buf text = { 0 };

	if (geometry->has_request)
		rows_add(rows, "Asked for", "%" PRIu64 " bytes, pages of %s, %u hop%s",
			 geometry->asked_size, show_bytes(geometry->asked_page_size).text,
			 geometry->asked_hops, plural(geometry->asked_hops));
	if (!geometry->pages)
		return;
	buf_addf(&text, "%" PRIu64 " page%s", geometry->pages, plural(geometry->pages));
	if (geometry->largest_page_size > geometry->page_size)
		buf_addf(&text, " of a size from %s to %s", show_bytes(geometry->page_size).text,
			 show_bytes(geometry->largest_page_size).text);
	else if (geometry->page_size)
		buf_addf(&text, " of %s (%" PRIu64 " bytes)", show_bytes(geometry->page_size).text,
			 geometry->page_size);
	if (geometry->has_hops)
		buf_addf(&text, ", %u hop%s", geometry->hops, plural(geometry->hops));
	if (geometry->has_addresses)
		buf_addf(&text, ", in %" PRIu64 " contiguous run%s", geometry->table.runs,
			 plural(geometry->table.runs));
	rows_add(rows, "The driver built", "%s", buf_string(&text));
	buf_free(&text);
}

static void tell(const struct life *life, struct story *story)
{
	const struct region *region = region_of(life);
	struct rows *rows = &story->rows;
	const struct object *object = &life->object;
	uint64_t exposure;

	rows_add(rows, "Type", "%s", region_type_name(region->type));
	if (object->has & HAS_ADDR)
		rows_add(rows, "Range", "%" PRIu64 " bytes from iova 0x%" PRIx64, object->len,
			 object->addr);
	if (region->user_address && region->user_address != object->addr)
		rows_add(rows, "Owner's address", "0x%" PRIx64, region->user_address);
	if (object->has & HAS_XID)
		rows_add(rows, "Call", "XID 0x%x", object->xid);
	if (region->has_access)
		rows_add(rows, "Memory", "%s, with lkey 0x%x and access flags 0x%x",
			 memory_kind_name(region->memory), region->lkey, region->access);
	if (region->registration_took)
		rows_add(rows, "Registering took", "%s",
			 show_duration(region->registration_took).text);
	if (region->has_pd)
		rows_add(rows, "Protection domain", "%u", region->pd);
	if (region->key_may_lag && object->has & HAS_KEY)
		rows_add(rows, "Key",
			 "its low byte is chosen later, when the registration is posted");
	if (region->geometry)
		tell_geometry(rows, region->geometry);
	if (region_exposure(region, &exposure))
		rows_add(rows, "Open to the peer", "%s", show_duration(exposure).text);
	if (region->geometry)
		story->prelude = &region->geometry->evidence;
	if (region->ending)
		story->ending = ending_words(region->ending);
}

static struct aliases aliases_of(const struct life *life)
{
	const struct region *region = region_of(life);

	return (struct aliases){ region->has_access, region->lkey, region->key_may_lag,
				 region->user_address };
}

static void describe_hit(struct buf *out, const struct region *region, uint64_t distance)
{
	struct place place;

	buf_addf(out, "is %" PRIu64 " bytes into the region", distance);
	if (!geometry_place(region->geometry, region->life.object.addr, distance, &place)) {
		buf_adds(out, ". The events do not give its pages.");
		return;
	}
	buf_adds(out, ": ");
	if (region->geometry->pages_per_segment)
		buf_addf(out,
			 "segment %" PRIu64 ", page %" PRIu64 " (m %" PRIu64 " n %" PRIu64
			 "; page %" PRIu64 " of the region)",
			 place.segment, place.page_in_segment, place.segment, place.page_in_segment,
			 place.page);
	else
		buf_addf(out, "page %" PRIu64, place.page);
	buf_addf(out, ", offset %" PRIu64 " (0x%" PRIx64 ").", place.offset, place.offset);
	if (place.has_address)
		buf_addf(out,
			 " That page is at 0x%" PRIx64 " in the kernel, and the byte at 0x%" PRIx64
			 ".",
			 place.page_address, place.page_address + place.offset);
	else if (region->geometry->pages_per_segment)
		buf_adds(out, " That page's address is not in the trace.");
}

static void locate(const struct life *life, uint64_t address, struct buf *out)
{
	const struct region *region = region_of(life);
	const struct object *object = &life->object;
	uint64_t distance = address - object->addr;

	buf_addf(out, "0x%" PRIx64 " ", address);
	if (!(object->has & HAS_ADDR)) {
		buf_adds(out, "cannot be placed: the events do not give the region's range.");
	} else if (distance < object->len) {
		describe_hit(out, region, distance);
	} else if (region->user_address && address - region->user_address < object->len) {
		buf_addf(out,
			 "is the owner's address; a peer must use iova 0x%" PRIx64 " for it. That ",
			 object->addr + address - region->user_address);
		describe_hit(out, region, address - region->user_address);
	} else if (address < object->addr) {
		buf_addf(out,
			 "misses the region: it is %" PRIu64 " byte%s before the start, 0x%" PRIx64
			 ".",
			 -distance, plural(-distance), object->addr);
	} else {
		buf_addf(out,
			 "misses the region: it is %" PRIu64 " byte%s past the end at 0x%" PRIx64
			 " (%" PRIu64 " past the last byte).",
			 distance - object->len, plural(distance - object->len),
			 object->addr + object->len, distance - object->len + 1);
	}
}

const struct life_class region_class = {
	.name = "region",
	.plural = "regions",
	.title = "Region",
	.help = "each use of a memory region",
	.columns = columns,
	.cells = fill_cells,
	.phases = phases,
	.draw = draw,
	.charts = charts,
	.tell = tell,
	.aliases = aliases_of,
	.locate = locate,
};
