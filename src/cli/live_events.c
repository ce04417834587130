/* Chooses the kernel's events from the drivers' tables and from the user's patterns. */
#include <stdio.h>

#include "capture/kernel/clients.h"
#include "cli/live.h"
#include "drivers/driver.h"

#define FAILURES_ONLY "status != 0"

uint64_t live_drivers_of(const char *family)
{
	uint64_t found = 0;

	for (size_t i = 0; i < driver_count; i++)
		if (drivers[i]->family && !strcmp(drivers[i]->family, family))
			found |= UINT64_C(1) << i;
	return found;
}

const char *read_families(const char *text, void *target)
{
	char *names = xstrdup(text), *rest = names;
	uint64_t found = 1;

	for (const char *name; found && (name = strsep(&rest, ","));)
		*(uint64_t *)target |= found = live_drivers_of(name);
	free(names);
	return found ? NULL
		     : "names from nfs, nvme, cm, rdmavt, rnr, hfi1, hns and probes, with commas "
		       "between";
}

static bool is_dangerous(const char *system, const char *name)
{
	size_t driver;
	const struct driver_event *entry = driver_find_event(system, name, &driver);

	return entry && entry->flags & EVENT_DANGEROUS;
}

const char *read_event(const char *text, void *target)
{
	const char *colon = strpbrk(text, ":/");

	if (is_dangerous(NULL, colon ? colon + 1 : text))
		return "only events that cannot crash the kernel";
	return *text ? read_word(text, target) : "an event, a system or a pattern";
}

void live_note_unavailable(struct live *live, const char *what, const char *why)
{
	if (capture_add_lasting_fact(live->capture, FACT_UNAVAILABLE,
				     (union fact_value[]){ { what }, { why } }) &&
	    !live->is_hushed)
		tell("cannot trace %s: %s", what, why);
}

/* Every event is switched on here, and by its own name: never as part of a system. */
static void enable(struct live *live, const struct event_choice *choice)
{
	if (is_dangerous(choice->system, choice->name)) {
		if (!live->capture->has_started)
			tell("leaving %s off: it can crash the kernel", choice->name);
		return;
	}

	int failure = capture_enable(live->capture, choice);

	/* Its module may have gone meanwhile. */
	if (failure && capture_has_event(live->capture, choice->system, choice->name))
		live_note_unavailable(live, choice->name, strerror(failure));
}

static void enable_named(void *live, const char *system, const char *name)
{
	enable(live, &(struct event_choice){ .system = system, .name = name });
}

/* Gives how many events match. */
static size_t enable_pattern(struct live *live, const char *pattern)
{
	struct capture *capture = live->capture;
	char *name = xstrdup(pattern), *first = strsep(&name, ":/");
	size_t count = name ? capture_find_events(capture, *first ? first : "*", *name ? name : "*",
						  enable_named, live)
			    : capture_find_events(capture, first, "*", enable_named, live) +
				       capture_find_events(capture, "*", first, enable_named, live);

	free(first);
	return count;
}

static bool is_present(struct capture *capture, const struct driver *driver)
{
	if (driver->awaits_module && !module_load(driver->module))
		return false;
	for (const struct driver_event *event = driver->events; event->name; event++)
		if (!(event->flags & EVENT_NOT_RDMA) &&
		    capture_has_event(capture, driver_event_system(driver, event), event->name))
			return true;
	return live_can_probe(driver);
}

static void enable_entry(struct live *live, const struct driver *driver,
			 const struct driver_event *event)
{
	struct event_choice choice = { .system = driver_event_system(driver, event),
				       .name = event->name };
	bool without_io = live->options->without_io;
	struct event_filter filter;
	struct buf narrower = { 0 };

	if (event->flags & EVENT_DANGEROUS || (without_io && event->flags & EVENT_PER_IO) ||
	    !capture_has_event(live->capture, choice.system, choice.name))
		return;
	if (without_io && event->flags & EVENT_PER_IO_WITH_STATUS) {
		/* Where it has no status, the failures have events of their own. */
		if (!capture_event_has_field(live->capture, choice.system, choice.name, "status"))
			return;
		choice.filter = FAILURES_ONLY;
		choice.keeps_failures = true;
	} else if (event->only_function) {
		filter =
			capture_filter_by_function(live->capture, "function", event->only_function);
		choice.filter = filter.text;
	}
	if (event->flags & EVENT_OF_LOCAL_DISKS_TOO) {
		buf_adds(&narrower, choice.filter ? choice.filter : "");
		clients_filter_out_local_disks(&narrower);
		choice.filter = narrower.length ? buf_string(&narrower) : NULL;
	}
	enable(live, &choice);
	buf_free(&narrower);
}

/* After the user's patterns, so that an event which those name stays unfiltered. */
static void enable_drivers(struct live *live)
{
	for (size_t i = 0; i < driver_count; i++) {
		if (!drivers[i]->family || !(live->wanted_drivers >> i & 1) ||
		    !is_present(live->capture, drivers[i]))
			continue;
		live->met_drivers |= UINT64_C(1) << i;
		for (const struct driver_event *event = drivers[i]->events; event->name; event++)
			enable_entry(live, drivers[i], event);
	}
	capture_end_round(live->capture);
}

void live_choose_events(struct live *live)
{
	for (size_t i = 0; i < live->options->events.count; i++)
		enable_pattern(live, live->options->events.items[i]);
	enable_drivers(live);
}

/* Whether this is the first driver of a family that --only names, and none of which was met. */
static bool leads_absent_family(const struct live *live, size_t driver)
{
	uint64_t family = drivers[driver]->family ? live_drivers_of(drivers[driver]->family) : 0;

	return family & live->options->drivers && !(family & live->met_drivers) &&
	       (size_t)__builtin_ctzll(family) == driver;
}

static void tell_what_is_awaited(const struct live *live)
{
	for (size_t i = 0; i < driver_count; i++)
		if (leads_absent_family(live, i))
			tell("cannot trace %s yet: its module is not loaded, or has no such events",
			     drivers[i]->family);
	if (live->met_drivers || live->options->drivers)
		return;
	tell(live->options->events.count
		     ? "this kernel has no RDMA events yet, so only those of -e are traced"
		     : "this kernel has no RDMA events yet; waiting for their modules");
}

int live_enable_events(struct live *live, struct error *error)
{
	const struct live_options *options = live->options;
	uint64_t named = options->drivers ? options->drivers : UINT64_MAX;

	/* These two go with any other family. */
	live->wanted_drivers = named | live_drivers_of("core") | live_drivers_of("cm");
	for (size_t i = 0; i < options->events.count; i++)
		if (!enable_pattern(live, options->events.items[i]))
			return error_set(error,
					 "this kernel has no event that matches '%s'; load its "
					 "module, or find its name in tracefs's available_events",
					 options->events.items[i]);
	enable_drivers(live);
	if (options->needs_events && !(live->met_drivers & named) && !options->events.count)
		return error_set(error,
				 "this kernel has no %s; load the RDMA modules first (for NFS, "
				 "'modprobe rpcrdma'): 'rdmatrace doctor' names them",
				 options->drivers ? "events of the families in --only"
						  : "RDMA events");
	tell_what_is_awaited(live);
	return 0;
}

void live_note_absent_families(struct live *live)
{
	for (size_t i = 0; i < driver_count; i++)
		if (leads_absent_family(live, i))
			capture_add_fact(
				live->capture, FACT_UNAVAILABLE,
				(union fact_value[]){
					{ drivers[i]->family },
					{ "its module is not loaded, or has no such events" } });
}
