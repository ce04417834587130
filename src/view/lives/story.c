#include "view/lives/story.h"

#include <inttypes.h>

#include "base/units.h"
#include "trace/render/render.h"
#include "view/text.h"

static void tell_geometry(struct output *out, const struct geometry *geometry)
{
	struct buf text = { 0 };

	if (geometry->has_request)
		page_row(out, "Asked for", "%" PRIu64 " bytes, pages of %s, %u hop%s",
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
	page_row(out, "The driver built", "%s", buf_string(&text));
	buf_free(&text);
}

static void tell_region(struct output *out, const struct region *region)
{
	const struct object *object = &region->life.object;
	uint64_t exposure;

	page_row(out, "Type", "%s", region_type_name(region->type));
	if (object->has & HAS_ADDR)
		page_row(out, "Range", "%" PRIu64 " bytes from iova 0x%" PRIx64, object->len,
			 object->addr);
	if (region->user_address && region->user_address != object->addr)
		page_row(out, "Owner's address", "0x%" PRIx64, region->user_address);
	if (object->has & HAS_XID)
		page_row(out, "Call", "XID 0x%x", object->xid);
	if (region->has_access)
		page_row(out, "Memory", "%s, with lkey 0x%x and access flags 0x%x",
			 memory_kind_name(region->memory), region->lkey, region->access);
	if (region->registration_took)
		page_row(out, "Registering took", "%s",
			 show_duration(region->registration_took).text);
	if (region->has_pd)
		page_row(out, "Protection domain", "%u", region->pd);
	if (region->key_may_lag && object->has & HAS_KEY)
		page_row(out, "Key",
			 "its low byte is chosen later, when the registration is posted");
	if (region->geometry)
		tell_geometry(out, region->geometry);
	if (region_exposure(region, &exposure))
		page_row(out, "Open to the peer", "%s", show_duration(exposure).text);
}

static void tell_wait(struct output *out, const struct wait *wait)
{
	page_row(out, "Waited", "%s, of %s that the peer asked for",
		 show_duration(wait->waited).text, show_duration(wait->delay).text);
	if (wait->has_lateness)
		page_row(out, "Timer", "fired %s%s after its deadline",
			 wait->lateness_is_exact ? "" : "about ",
			 show_duration(wait->lateness).text);
}

static void tell_steps(struct output *out, const struct evidence *evidence, uint64_t *previous)
{
	struct buf payload = { 0 };
	struct exhibit step;
	unsigned told = 0;

	for (size_t at = 0; evidence_next(evidence, &at, &step); told++) {
		struct span task = event_task_name(&step.event);

		if (evidence->omitted && told == EVIDENCE_MAX / 2) {
			page_text(out, STYLE_DIM, "  (%s more events)",
				  show_count(evidence->omitted).text);
			page_newline(out);
		}
		page_text(out, STYLE_PLAIN, "  %s  ", show_time(step.event.time).text);
		page_text(out, STYLE_BOLD, "%s", step.meaning);
		page_text(out, STYLE_PLAIN, " (%.*s", (int)task.length, task.text);
		if (step.event.pid >= 0)
			page_text(out, STYLE_PLAIN, "-%d", step.event.pid);
		if (*previous)
			page_text(out, STYLE_PLAIN, ", %s later",
				  show_duration(elapsed(*previous, step.event.time)).text);
		page_text(out, STYLE_PLAIN, ")");
		page_newline(out);
		payload.length = 0;
		render_payload(&payload, &step.event);
		page_text(out, STYLE_DIM, "      %s: %s", step.event.type->name,
			  buf_string(&payload));
		page_newline(out);
		*previous = step.event.time;
	}
	buf_free(&payload);
}

const char *story_ending(enum ending ending)
{
	static const char *const words[ENDING_COUNT] = {
		[ENDING_REMOTE] = "invalidated remotely",
		[ENDING_LOCAL] = "invalidated locally",
		[ENDING_NEVER_REGISTERED] = "never registered",
		[ENDING_TEARDOWN] = "at teardown",
		[ENDING_DEREGISTERED] = "deregistered",
		[ENDING_EXIT] = "left to the end of the process",
		[ENDING_UNSEEN] = "with no invalidation in the trace",
	};

	return words[ending];
}

void story_tell(struct output *out, const struct life *life)
{
	static const char *const kinds[] = { "Region", "Buffer", "Pin", "RNR wait" };
	static const char *const ends[] = {
		[LIFE_OPEN] = "It is still live when the trace ends",
		[LIFE_ENDED] = "It has ended",
		[LIFE_END_LOST] = "Its end is missing from the trace",
		[LIFE_END_UNTRACED] = "No event marks the end of such a life",
	};
	const struct region *region = life->kind == LIFE_REGION ? region_of(life) : NULL;
	struct buf name = { 0 };
	uint64_t previous = 0;

	object_describe(&name, &life->object);
	page_text(out, STYLE_BOLD, "%s (%s): %s", kinds[life->kind], life->family,
		  buf_string(&name));
	page_newline(out);
	buf_free(&name);
	if (region)
		tell_region(out, region);
	else if (life->kind == LIFE_WAIT)
		tell_wait(out, wait_of(life));
	page_stacks(out, &life->object);
	if (!life->start_seen)
		page_prose(out, 2, "", "Its start is not in the trace.");
	if (region && region->geometry)
		tell_steps(out, &region->geometry->evidence, &previous);
	tell_steps(out, &life->evidence, &previous);
	page_text(out, STYLE_PLAIN, "  %s (%s).", ends[life->end],
		  region && region->ending ? story_ending(region->ending) : life->outcome);
	page_newline(out);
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

void story_translate(struct output *out, const struct region *region, uint64_t address)
{
	const struct object *object = &region->life.object;
	uint64_t distance = address - object->addr;
	struct buf text = { 0 };

	buf_addf(&text, "0x%" PRIx64 " ", address);
	if (!(object->has & HAS_ADDR)) {
		buf_adds(&text, "cannot be placed: the events do not give the region's range.");
	} else if (distance < object->len) {
		describe_hit(&text, region, distance);
	} else if (region->user_address && address - region->user_address < object->len) {
		buf_addf(&text,
			 "is the owner's address; a peer must use iova 0x%" PRIx64 " for it. That ",
			 object->addr + address - region->user_address);
		describe_hit(&text, region, address - region->user_address);
	} else if (address < object->addr) {
		buf_addf(&text,
			 "misses the region: it is %" PRIu64 " byte%s before the start, 0x%" PRIx64
			 ".",
			 -distance, plural(-distance), object->addr);
	} else {
		buf_addf(&text,
			 "misses the region: it is %" PRIu64 " byte%s past the end at 0x%" PRIx64
			 " (%" PRIu64 " past the last byte).",
			 distance - object->len, plural(distance - object->len),
			 object->addr + object->len, distance - object->len + 1);
	}
	page_prose(out, 2, "Address ", buf_string(&text));
	buf_free(&text);
}

void story_describe_qp(struct buf *out, const struct qp_summary *qp)
{
	buf_addf(out, "%s: %s wait%s", qp_outcome_name(qp->outcome), show_count(qp->waits).text,
		 plural(qp->waits));
	if (qp->waits)
		buf_addf(out, ", %s lost, delay %s", show_duration(qp->waited).text,
			 show_duration(qp->delay).text);
	if (qp->has_lateness)
		buf_addf(out, ", timer at most %s late", show_duration(qp->worst_lateness).text);
}
