/* Keeps what is traced in step with the modules that come, go and return. */
#include "cli/live.h"

static const char *names_or_none(struct buf *names)
{
	return names->length ? buf_string(names) : "-";
}

static void note_change(struct live *live, struct module_change *change, uint64_t since)
{
	/* As early as can be, so that it comes before the events that it casts doubt on. */
	capture_add_fact_at(live->capture, 0, FACT_MODULES,
			    (union fact_value[]){ { names_or_none(&change->came) },
						  { names_or_none(&change->went) },
						  { .number = live->is_emptied },
						  { .number = (int64_t)since },
						  { .number = (int64_t)monotonic_now() } });
}

void live_follow_modules(struct live *live)
{
	struct capture *capture = live->capture;
	uint64_t flips = capture->switches.flips;
	struct module_change change;

	if (!module_watch_look(&live->modules, monotonic_now(), &change))
		return;
	symbols_follow_modules(&capture->symbols, change.went.length);
	/* Also if none is known to have gone: one may have come and gone between two looks. */
	live->is_emptied = capture_forget_unloaded(capture);

	uint64_t since = live->is_emptied ? change.went_after : change.came_after;

	/* Tracepoints first: they are on far sooner. */
	live_choose_events(live);

	bool has_other_probes = live_choose_probes(live);

	capture_follow_modules(capture);
	if (live->is_emptied)
		capture_note_emptied(capture);
	if (live->is_emptied || flips != capture->switches.flips)
		note_change(live, &change, since);
	if (has_other_probes)
		live_list_regions(live, monotonic_now());
	if (change.came.length && flips != capture->switches.flips && !live->is_hushed)
		tell("tracing more, now that the kernel has loaded %s", buf_string(&change.came));
	module_change_free(&change);
}
