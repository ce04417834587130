#include "model/silent/misuse.h"

#include <inttypes.h>

#include "base/units.h"

static struct claim claim_on_call(enum rule rule, const struct object *object,
				  const struct event *event)
{
	return (struct claim){ .rule = rule,
			       .cause = "call",
			       .blame = object->called_at ? object->called_at->id
							  : (uint32_t)object->pid,
			       .is_job_wide = object->called_at,
			       .object = object,
			       .event = event };
}

static void describe_shared_pages(struct buf *out, const struct fork_fact *fact)
{
	const struct object *region = &fact->region;
	uint64_t mask = fact->page_size - 1, end = region->addr + region->len;
	uint64_t first = region->addr & ~mask, last = (end - 1) & ~mask;
	bool shares_first = region->addr & mask, shares_last = end & mask;

	buf_addf(out, " It only partly covers the page at 0x%" PRIx64, shares_first ? first : last);
	if (shares_first && shares_last && first != last)
		buf_addf(out, " and that at 0x%" PRIx64, last);
	buf_adds(out, ", so whatever else is there is gone from the child too.");
	if (fact->partial > 1)
		buf_addf(out, " So it is with %u regions in all.", fact->partial);
}

void fork_was_unsafe(struct origin *origin, const struct event *event, const struct fork_fact *fact)
{
	const struct object *region = &fact->region;
	struct claim unsafe = claim_on_call(RULE_FORK_HAZARD, region, event);
	struct buf text = { 0 };

	call_stack_add_place(&text, region->called_at);
	if (fact->hazard == FORK_WITHHELD) {
		buf_addf(&text, " made child %d, which ", fact->child);
		fate_describe(&text,
			      &(struct fate){ .how = PROCESS_KILLED, .signal = fact->signal });
		buf_adds(&text,
			 " before any exec. Under ibv_fork_init, a child lacks every page that "
			 "a region touches.");
	} else {
		buf_adds(&text,
			 " was made with memory registered, on a kernel that does not copy "
			 "pinned pages, and without ibv_fork_init. The parent's next write to "
			 "such a page leaves the NIC with the child's.");
		unsafe.advice =
			"Set RDMAV_FORK_SAFE=1, start programs with posix_spawn, or use Linux "
			"5.12 or later.";
	}
	buf_addf(&text,
		 " %s has key 0x%x and %" PRIu64 " bytes at 0x%" PRIx64 ", and was registered",
		 fact->regions == 1 ? "The region"
				    : show_as("One of its %u regions", fact->regions).text,
		 region->key, region->len, region->addr);
	call_stack_add_place(&text, region->made_at);
	buf_addc(&text, '.');
	if (fact->hazard == FORK_WITHHELD && fact->partial)
		describe_shared_pages(&text, fact);
	claim(origin, &unsafe, "A fork%s", buf_string(&text));
	buf_free(&text);
}

void buffer_was_changed(struct origin *origin, const struct event *event,
			const struct buffer_change *change)
{
	const struct object *buffer = &change->buffer;
	struct claim reused = claim_on_call(RULE_BUFFER_REUSED, buffer, event);
	struct buf place = { 0 };

	reused.level = change->is_shared_with_receive ? LEVEL_WARNING : 0;
	call_stack_add_place(&place, buffer->called_at);
	claim(origin, &reused,
	      "%s on QP 0x%x was posted%s with %" PRIu64 " bytes at 0x%" PRIx64 " (lkey 0x%x). "
	      "Some of its bytes from %" PRIu64 " to %" PRIu64 " had changed when %s was polled. "
	      "The peer may have got either.%s",
	      change->operation, buffer->qpn, buf_string(&place), buffer->len, buffer->addr,
	      buffer->key, change->from, change->to - 1,
	      change->is_signalled ? "its completion" : "the next completion",
	      change->is_shared_with_receive
		      ? " A receive was posted there too, but none was seen to complete."
		      : "");
	buf_free(&place);
}
