#include "model/region/leak.h"

#include "base/units.h"

struct leak {
	const struct user_region *first;
	uint64_t count, bytes;
};

static void report_leak(struct origin *origin, const struct leak *leak, const struct event *event,
			enum process_end how)
{
	const struct life *life = &leak->first->use.life;
	const struct call_stack *stack = life->object.made_at;
	struct buf place = { 0 };

	call_stack_add_place(&place, stack);
	claim(origin,
	      &(struct claim){ .rule = RULE_REGION_LEAK,
			       .level = how == PROCESS_KILLED ? LEVEL_NOTE : 0,
			       .cause = "exit",
			       .blame = stack ? stack->id : (uint32_t)leak->first->process,
			       .is_job_wide = stack,
			       .count = leak->count,
			       .is_leftover = true,
			       .object = &life->object,
			       .evidence = &life->evidence,
			       .event = event,
			       .absence = &(struct absence){ .since = life->start_time } },
	      "%s %s with %s region%s of %s in all that it had registered%s, and never "
	      "deregistered. The first has key 0x%x.",
	      pid_title(origin, leak->first->process).text,
	      how == PROCESS_KILLED ? "was killed" : "exited", show_count(leak->count).text,
	      plural(leak->count), show_bytes(leak->bytes).text, buf_string(&place),
	      life->object.key);
	buf_free(&place);
}

void leaks_report(struct origin *origin, const struct link *live, const struct event *event,
		  enum process_end how)
{
	struct map by_stack = { 0 };
	struct leak *leak;

	list_for_each(link, live) {
		const struct user_region *region = user_region_peek(origin, link);
		uintptr_t stack = (uintptr_t)region->use.life.object.made_at;

		/* A launcher kills its ranks as a matter of course. */
		if (!user_region_has_memory(region) ||
		    (how == PROCESS_KILLED && pid_place(origin, region->process)->size > 1) ||
		    !loss_none_since(&origin->loss, region->use.life.start_time))
			continue;
		leak = map_get(&by_stack, stack, 0);
		if (!leak) {
			leak = xcalloc(1, sizeof(*leak));
			leak->first = region = shelf_take(&user_region_in(origin)->shelf, link);
			map_put(&by_stack, stack, 0, leak);
		}
		leak->count++;
		leak->bytes += region->use.life.object.len;
	}
	map_for_each(leak, &by_stack)
		report_leak(origin, leak, event, how);
	map_free(&by_stack, free);
}
