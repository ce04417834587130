/* Which of the drivers' probes fit the modules that are loaded, and what is lost without the rest.
 */
#pragma once

#include "capture/kernel/probes.h"

struct driver_event;

struct planned_probe {
	const struct driver_event *event;
	struct probe_draft draft;
};

/* What cannot be traced for one reason. */
struct probe_loss {
	enum probe_fit fit;
	const char *why;
	struct buf what;
};

/* Zeroed is empty. */
struct probe_plan {
	VECTOR(struct planned_probe) probes; /* each stand-in comes after the one that it is for */
	VECTOR(struct probe_loss) losses;
};

/* Whether the module that it is about is there. One that is not has nothing to trace. */
bool probe_has_module(struct host_files host, const struct probe_spec *spec);

/*
 * `set` is called for each probe that fits, and may be NULL. If it fails, the probe counts as one
 * that does not.
 */
struct probe_plan probe_plan_make(struct host_files host, bool without_io,
				  int (*set)(void *context, const struct planned_probe *probe,
					     struct error *error),
				  void *context);

bool probe_plan_has(const struct probe_plan *plan, const char *event);
void probe_plan_free(struct probe_plan *plan);
