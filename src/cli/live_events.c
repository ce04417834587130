/* Chooses the kernel's events from the drivers' tables and from the user's patterns. */
#include <stdio.h>

#include "cli/live.h"
#include "drivers/driver.h"

#define COMMON_FAMILY "core" /* it goes with any other */

static uint64_t drivers_of(const char *family)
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
		*(uint64_t *)target |= found = drivers_of(name);
	free(names);
	return found ? NULL
		     : "names from nfs, rdmavt, rnr, hfi1, hns and probes, with commas between";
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

void live_note_unavailable(struct capture *capture, const char *what, const char *why)
{
	tell("cannot trace %s: %s", what, why);
	capture_add_fact(capture, FACT_UNAVAILABLE, (union fact_value[]){ { what }, { why } });
}

/* Every event is switched on here, and by its own name: never as part of a system. */
static void enable(void *capture, const char *system, const char *name)
{
	if (is_dangerous(system, name)) {
		tell("leaving %s off: it can crash the kernel", name);
		return;
	}

	int failure = capture_enable(capture, system, name);

	if (failure)
		live_note_unavailable(capture, name, strerror(failure));
}

static int enable_pattern(struct capture *capture, const char *pattern, struct error *error)
{
	char *name = xstrdup(pattern), *first = strsep(&name, ":/");
	size_t count = name ? capture_find_events(capture, *first ? first : "*", *name ? name : "*",
						  enable, capture)
			    : capture_find_events(capture, first, "*", enable, capture) +
				       capture_find_events(capture, "*", first, enable, capture);

	free(first);
	if (count)
		return 0;
	return error_set(error,
			 "this kernel has no event that matches '%s'; load its module, or find its "
			 "name in tracefs's available_events",
			 pattern);
}

static bool is_present(struct capture *capture, const struct driver *driver)
{
	for (const struct driver_event *event = driver->events; event->name; event++)
		if (!(event->flags & EVENT_NOT_RDMA) &&
		    capture_has_event(capture, driver_event_system(driver, event), event->name))
			return true;
	return live_can_probe(driver);
}

static void enable_driver(struct capture *capture, const struct driver *driver)
{
	for (const struct driver_event *event = driver->events; event->name; event++) {
		const char *system = driver_event_system(driver, event);

		/* One that the user asked for is on already, and stays unfiltered. */
		if (event->flags & EVENT_DANGEROUS ||
		    capture_is_enabled(capture, system, event->name) ||
		    !capture_has_event(capture, system, event->name))
			continue;
		if (event->only_function)
			capture_filter_function(capture, system, event->name, "function",
						event->only_function);
		enable(capture, system, event->name);
	}
}

/* Whether this is the first driver of a family that has all its drivers in `set`. */
static bool leads_family_in(size_t driver, uint64_t set)
{
	uint64_t family = drivers[driver]->family ? drivers_of(drivers[driver]->family) : 0;

	return family && (family & set) == family && (size_t)__builtin_ctzll(family) == driver;
}

int live_enable_events(struct live *live, struct error *error)
{
	const struct live_options *options = live->options;
	uint64_t named = options->drivers ? options->drivers : UINT64_MAX, present = 0;
	uint64_t wanted = named | drivers_of(COMMON_FAMILY);

	for (size_t i = 0; i < options->events.count; i++)
		if (enable_pattern(live->capture, options->events.items[i], error))
			return -1;
	for (size_t i = 0; i < driver_count; i++) {
		if (!drivers[i]->family || !(wanted >> i & 1))
			continue;
		if (is_present(live->capture, drivers[i])) {
			present |= UINT64_C(1) << i;
			enable_driver(live->capture, drivers[i]);
		} else {
			live->absent_drivers |= UINT64_C(1) << i;
		}
	}
	if (!(present & named) && !options->events.count)
		return error_set(error,
				 "this kernel has no %s; load the RDMA modules first (for NFS, "
				 "'modprobe rpcrdma'): 'rdmatrace doctor' names them",
				 options->drivers ? "events of the families in --only"
						  : "RDMA events");
	for (size_t i = 0; i < driver_count; i++)
		if (leads_family_in(i, live->absent_drivers & options->drivers))
			live_note_unavailable(live->capture, drivers[i]->family,
					      "its module is not loaded, or has no such events");
	if (present & drivers_of("probes"))
		live_enable_probes(live);
	if (!present && !options->drivers)
		tell("this kernel has no RDMA events, so only those of -e are traced");
	return 0;
}

void live_note_late_modules(struct live *live)
{
	for (size_t i = 0; i < driver_count; i++)
		if (leads_family_in(i, live->absent_drivers) &&
		    is_present(live->capture, drivers[i]))
			live_note_unavailable(live->capture, drivers[i]->family,
					      "its module was loaded after the start");
}
