/* The family "probes": the drivers' kprobe events, and the facts that go with them. */
#include "capture/host/process.h"
#include "capture/kernel/inventory.h"
#include "cli/live.h"
#include "cli/probe_plan.h"
#include "drivers/driver.h"

#define END_OF_REGION "probe_free_mr"

static const struct host_files this_host = { "" };

bool live_can_probe(const struct driver *driver)
{
	for (const struct driver_event *event = driver->events; event->name; event++)
		if (event->probe && probe_has_module(this_host, event->probe))
			return true;
	return false;
}

/* It changes whenever a module with probes comes, goes or returns. */
static uint64_t digest_modules(void)
{
	const char *last = "";
	uint64_t digest = 0;

	for (size_t i = 0; i < driver_count; i++) {
		for (const struct driver_event *event = drivers[i]->events; event->name; event++) {
			if (event->probe && strcmp(event->probe->module, last) != 0) {
				last = event->probe->module;
				digest = digest * 1000003 + module_load(last);
			}
		}
	}
	return digest;
}

static void take_away(struct live *live, const struct driver_event *event)
{
	char *draft = map_remove(&live->probes.drafts, (uintptr_t)event, 0);

	if (!draft)
		return;
	probe_remove(live->capture, event->name);
	live->is_emptied = true;
	free(draft);
}

/* One that is set stays, unless its module has returned as another build, with other offsets. */
static int set_probe(void *context, const struct planned_probe *probe, struct error *error)
{
	struct live *live = context;
	const struct driver_event *event = probe->event;
	const char *draft = map_get(&live->probes.drafts, (uintptr_t)event, 0);

	if (draft && !strcmp(draft, probe->draft.text))
		return 0;
	take_away(live, event);
	if (probe_set(live->capture, event->name, event->probe, probe->draft.text,
		      live->options->without_io && event->flags & EVENT_PER_IO_WITH_STATUS, error))
		return -1;
	map_put(&live->probes.drafts, (uintptr_t)event, 0, xstrdup(probe->draft.text));
	return 0;
}

static void take_away_unplanned(struct live *live, const struct probe_plan *plan)
{
	for (size_t i = 0; i < driver_count; i++)
		for (const struct driver_event *event = drivers[i]->events; event->name; event++)
			if (event->probe && probe_has_module(this_host, event->probe) &&
			    !probe_plan_has(plan, event->name))
				take_away(live, event);
}

/* Gives whether the end of a region will be seen. */
static bool set_probes(struct live *live)
{
	if (!probes_are_possible(live->capture)) {
		live_note_unavailable(live, "probes",
				      "the kernel has no kprobe events (CONFIG_KPROBE_EVENTS)");
		return false;
	}

	struct probe_plan plan =
		probe_plan_make(this_host, live->options->without_io, set_probe, live);
	bool sees_ends = probe_plan_has(&plan, END_OF_REGION);

	take_away_unplanned(live, &plan);
	for (size_t i = 0; i < plan.losses.count; i++)
		live_note_unavailable(live, buf_string(&plan.losses.items[i].what),
				      plan.losses.items[i].why);
	probe_plan_free(&plan);
	return sees_ends;
}

/* Asking RDMA netlink would load it. */
static bool has_core(void)
{
	return module_load("ib_core");
}

static void note_namespaces(struct live *live)
{
	if (has_core() && inventory_may_be_partial())
		live_note_unavailable(live, "hidden-devices",
				      "RDMA devices are exclusive to a network namespace here, so "
				      "the earlier regions and the counters of any in another are "
				      "missing");
	if (!self_sees_host_pids())
		live_note_unavailable(live, "owners",
				      "rdmatrace ran in a PID namespace, which hides the cgroups, "
				      "limits and earlier regions of processes");
}

bool live_choose_probes(struct live *live)
{
	struct live_probes *probes = &live->probes;
	uint64_t modules = live->wanted_drivers & live_drivers_of("probes") ? digest_modules() : 0;

	if (modules == probes->modules)
		return false;
	probes->modules = modules;
	probes->takes_roll = modules && !set_probes(live) && module_load("ib_uverbs");
	if (probes->takes_roll)
		capture_add_lasting_fact(
			live->capture, FACT_ENABLED,
			(union fact_value[]){ { FACT_SYSTEM ":rdmatrace_unlisted" } });
	if (modules)
		note_namespaces(live);
	return true;
}

static void take_roll(struct live *live, uint64_t time, bool lists_all)
{
	struct error why;

	if (has_core() && roll_call_take(&live->probes.roll, live->capture, time, lists_all, &why))
		live_note_unavailable(live, "listed-regions", why.text);
}

void live_list_regions(struct live *live, uint64_t time)
{
	struct error why;

	if (live->probes.takes_roll) {
		take_roll(live, time, true);
		return;
	}
	roll_call_dismiss(&live->probes.roll, live->capture, time);
	if (live->probes.modules && has_core() && inventory_take(live->capture, time, &why))
		live_note_unavailable(live, "earlier-regions", why.text);
}

void live_sample_regions(struct live *live, uint64_t now)
{
	if (live->probes.takes_roll && roll_call_is_due(&live->probes.roll, now))
		take_roll(live, now, false);
}

void live_free_probes(struct live *live)
{
	map_free(&live->probes.drafts, free);
	roll_call_free(&live->probes.roll);
}
