#include "capture/host/doctor.h"

#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/probe_plan.h"
#include "drivers/driver.h"
#include "view/checks.h"

static void check_families(struct checklist *list, struct host_files host)
{
	for (size_t i = 0; i < driver_count; i++) {
		const struct driver *driver = drivers[i];
		struct traced_family family = { .name = driver->family,
						.title = driver->title,
						.module = driver->module };

		if (!driver->module)
			continue;
		for (const struct driver_event *event = driver->events; event->name; event++)
			if (!(event->flags & (EVENT_NOT_RDMA | EVENT_DANGEROUS)))
				*vector_push(&family.events) =
					(struct traced_event){ driver_event_system(driver, event),
							       event->name };
		doctor_family(list, host, &family);
		free(family.events.items);
	}
}

static void add_probe_loss(struct checklist *list, struct probe_loss *loss)
{
	checklist_add(list, CHECK_MISSING, "lost", "%s: %s", buf_string(&loss->what), loss->why);
	checklist_cure(list,
		       loss->fit == PROBE_LACKS_TYPES
			       ? "install the debug package of the kernel or of the vendor's "
				 "modules, or start the program under `rdmatrace run`"
			       : "start the program under `rdmatrace run`, and please report this");
}

static void check_probes(struct checklist *list, struct host_files host)
{
	const char *tracefs = host_tracefs(host);
	struct probe_plan plan = probe_plan_make(host, false, NULL, NULL);
	size_t fitting = 0, from_dwarf = 0, standing_in = 0;

	list->section = "Probes";
	for (size_t i = 0; i < plan.probes.count; i++) {
		const struct planned_probe *probe = &plan.probes.items[i];
		bool fits = probe->draft.fit == PROBE_FITS;

		standing_in += fits && probe->event->probe->stands_in_for;
		fitting += fits && !probe->event->probe->stands_in_for;
		from_dwarf += fits && probe->draft.is_from_dwarf;
	}
	if (tracefs && host_access(host, F_OK, "%s/kprobe_events", tracefs) == ENOENT) {
		checklist_add(list, CHECK_MISSING, "kprobes", "this kernel has no kprobe events");
		checklist_cure(list, "boot a kernel built with CONFIG_KPROBE_EVENTS");
	} else if (!plan.probes.count) {
		checklist_add(list, CHECK_INFO, "probes", "no module that they are for is loaded");
	} else {
		checklist_add(list, plan.losses.count ? CHECK_INFO : CHECK_OK, "probes",
			      "%zu fit the modules that are loaded%s%s", fitting,
			      from_dwarf ? ", with offsets from debug information" : "",
			      standing_in ? "; failed registrations are traced without types" : "");
		for (size_t i = 0; i < plan.losses.count; i++)
			add_probe_loss(list, &plan.losses.items[i]);
	}
	probe_plan_free(&plan);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct host_files host = { .root = "" };
	bool as_json = false;
	const struct flag flags[] = {
		{ 0, "json", NULL, "write JSON, for programs", read_switch, &as_json },
		{ 0, "root", "DIR", "read /sys, /proc and /lib/modules under DIR", read_text,
		  &host.root },
		{ 0 },
	};
	struct checklist list = { 0 };
	struct operands operands;
	int status = parse_arguments(command, flags, argc, argv, &operands);

	if (status != KEEP_GOING)
		return status;
	if (operands.count)
		return fail_usage(command, "unexpected argument '%s'", operands.items[0]);
	if (*host.root && host_access(host, F_OK, "/sys"))
		return fail_usage(command, "%s has no sys folder", host.root);
	doctor_devices(&list, host);
	doctor_tracing(&list, host);
	check_families(&list, host);
	check_probes(&list, host);
	doctor_memory(&list, host);

	struct output out = output_stdout();

	(as_json ? checks_json : checks_text)(&out, &list);
	checklist_free(&list);
	return finish_output(&out, EXIT_CLEAN);
}

const struct command doctor_command = {
	.name = "doctor",
	.operands = "",
	.summary = "say what this host can trace, and why not",
	.description = "Shows the RDMA devices and their drivers, which families of events can be traced, which probes fit, permissions, lockdown, the memlock limit, the IOMMU's mode and GPU peer-memory modules, with the cure for each thing that is missing. It changes nothing, and needs neither root nor a device.",
	.examples = {
		{ "doctor", "examine this host" },
		{ "doctor --root /host", "from a container that has the host's files there" },
	},
	.run = run,
};
