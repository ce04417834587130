/* What a host can trace, and why not. */
#pragma once

#include "base/checklist.h"
#include "capture/host/host.h"

struct traced_event {
	const char *system;
	const char *name;
};

struct traced_family {
	const char *name;
	const char *title;
	const char *module;
	VECTOR(struct traced_event) events; /* of every era, so a kernel has only some */
};

void doctor_devices(struct checklist *list, struct host_files host);
void doctor_tracing(struct checklist *list, struct host_files host);
void doctor_family(struct checklist *list, struct host_files host,
		   const struct traced_family *family);
void doctor_memory(struct checklist *list, struct host_files host);
