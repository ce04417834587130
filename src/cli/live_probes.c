/* The family "probes": the drivers' kprobe events, and the facts that go with them. */
#include <unistd.h>

#include "capture/host/host.h"
#include "capture/host/process.h"
#include "capture/kernel/inventory.h"
#include "capture/kernel/probes.h"
#include "cli/live.h"
#include "drivers/driver.h"

/* One that is not loaded has nothing to trace. */
static bool is_loaded(const char *module)
{
	return !host_access((struct host_files){ "" }, F_OK, "/sys/module/%s", module);
}

bool live_can_probe(const struct driver *driver)
{
	for (const struct driver_event *event = driver->events; event->name; event++)
		if (event->probe && is_loaded(event->probe->module))
			return true;
	return false;
}

static void await_module(struct live *live, const char *module)
{
	for (size_t i = 0; i < live->absent_modules.count; i++)
		if (!strcmp(live->absent_modules.items[i], module))
			return;
	*vector_push(&live->absent_modules) = module;
}

static void enable_probe(struct live *live, struct kernel_types *types,
			 const struct driver_event *event)
{
	struct error why;

	if (!is_loaded(event->probe->module)) {
		await_module(live, event->probe->module);
		return;
	}
	if (event->flags & EVENT_OF_NEWER_KERNELS &&
	    kernel_types_choose(types, event->probe->module, event->probe->function, &why))
		return;
	if (probe_enable(live->capture, types, event->name, event->probe, &why))
		live_note_unavailable(live->capture, event->probe->function, why.text);
}

void live_enable_probes(struct live *live)
{
	struct error why;
	struct kernel_types *types = probes_open(live->capture, &why);

	live->has_probes = true;
	if (!types)
		live_note_unavailable(live->capture, "probes", why.text);
	for (size_t i = 0; types && i < driver_count; i++)
		for (const struct driver_event *event = drivers[i]->events; event->name; event++)
			if (event->probe)
				enable_probe(live, types, event);
	kernel_types_free(types);
	if (inventory_may_be_partial())
		live_note_unavailable(live->capture, "hidden-devices",
				      "RDMA devices are exclusive to a network namespace here, so "
				      "the earlier regions and the counters of any in another are "
				      "missing");
	if (!self_sees_host_pids())
		live_note_unavailable(live->capture, "owners",
				      "rdmatrace ran in a PID namespace, which hides the cgroups, "
				      "limits and earlier regions of processes");
}

void live_list_regions(struct live *live, uint64_t time)
{
	struct error why;

	if (live->has_probes && inventory_take(live->capture, time, &why))
		live_note_unavailable(live->capture, "earlier-regions", why.text);
}

void live_finish_probes(struct live *live)
{
	for (size_t i = 0; i < live->absent_modules.count; i++)
		if (is_loaded(live->absent_modules.items[i]))
			live_note_unavailable(live->capture, live->absent_modules.items[i],
					      "it was loaded after the start, so it has no probes");
	live_list_regions(live, monotonic_now());
}
