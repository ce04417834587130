#include "capture/host/doctor.h"

#include <unistd.h>

#include "cli/command.h"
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
	.description = "Shows the RDMA devices and their drivers, which families of events can be traced, permissions, lockdown, the memlock limit, the IOMMU's mode and GPU peer-memory modules, with the cure for each thing that is missing. It changes nothing, and needs neither root nor a device.",
	.examples = {
		{ "doctor", "examine this host" },
		{ "doctor --root /host", "from a container that has the host's files there" },
	},
	.run = run,
};
