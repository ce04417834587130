#include "cli/probe_plan.h"

#include <unistd.h>

#include "drivers/driver.h"

bool probe_has_module(struct host_files host, const struct probe_spec *spec)
{
	return !host_access(host, F_OK, "/sys/module/%s", spec->module) &&
	       strcmp(host_read(host, "/sys/module/%s/initstate", spec->module).text, "going") != 0;
}

bool probe_plan_has(const struct probe_plan *plan, const char *event)
{
	for (size_t i = 0; i < plan->probes.count; i++)
		if (!strcmp(plan->probes.items[i].event->name, event))
			return plan->probes.items[i].draft.fit == PROBE_FITS;
	return false;
}

static void add_loss(struct probe_plan *plan, const struct planned_probe *probe)
{
	const char *shows = probe->event->probe->shows;
	struct probe_loss *loss = NULL;

	if (probe->draft.fit == PROBE_LACKS_FUNCTION &&
	    probe->event->flags & EVENT_OF_NEWER_KERNELS)
		return;
	for (size_t i = 0; i < plan->losses.count; i++)
		if (!strcmp(plan->losses.items[i].why, probe->draft.text))
			loss = &plan->losses.items[i];
	if (!loss) {
		loss = vector_push(&plan->losses);
		*loss = (struct probe_loss){ .fit = probe->draft.fit, .why = probe->draft.text };
	}
	if (!strstr(buf_string(&loss->what), shows))
		buf_addf(&loss->what, "%s%s", loss->what.length ? ", " : "", shows);
}

static bool is_wanted(const struct probe_plan *plan, struct host_files host,
		      const struct driver_event *event, bool without_io)
{
	return event->probe && !(without_io && event->flags & EVENT_PER_IO) &&
	       probe_has_module(host, event->probe) &&
	       !(event->probe->stands_in_for && probe_plan_has(plan, event->probe->stands_in_for));
}

struct probe_plan probe_plan_make(struct host_files host, bool without_io,
				  int (*set)(void *context, const struct planned_probe *probe,
					     struct error *error),
				  void *context)
{
	struct kernel_types *types = kernel_types_open(host);
	struct probe_plan plan = { 0 };
	struct error why;

	for (size_t i = 0; i < driver_count; i++) {
		for (const struct driver_event *event = drivers[i]->events; event->name; event++) {
			if (!is_wanted(&plan, host, event, without_io) ||
			    !kernel_types_cover(types, event->probe->module))
				continue;

			struct planned_probe probe = { event, probe_draft(types, event->probe) };

			if (probe.draft.fit == PROBE_FITS && set && set(context, &probe, &why)) {
				free(probe.draft.text);
				probe.draft = (struct probe_draft){ .fit = PROBE_IS_REFUSED,
								    .text = xstrdup(why.text) };
			}
			*vector_push(&plan.probes) = probe;
			/* A module that went meanwhile has nothing to trace. */
			if (probe.draft.fit != PROBE_FITS && probe_has_module(host, event->probe))
				add_loss(&plan, &probe);
		}
	}
	kernel_types_free(types);
	return plan;
}

void probe_plan_free(struct probe_plan *plan)
{
	for (size_t i = 0; i < plan->probes.count; i++)
		free(plan->probes.items[i].draft.text);
	for (size_t i = 0; i < plan->losses.count; i++)
		buf_free(&plan->losses.items[i].what);
	free(plan->probes.items);
	free(plan->losses.items);
}
