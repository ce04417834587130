/* Defines kprobe events in the running kernel, and switches them on. */
#pragma once

#include "capture/kernel/capture.h"
#include "capture/kernel/kernel_types.h"
#include "trace/probe_spec.h"

enum probe_fit {
	PROBE_FITS,
	PROBE_LACKS_FUNCTION,
	PROBE_LACKS_TYPES,
	PROBE_LACKS_FIELD,
	PROBE_IS_REFUSED
};

/* A probe as this kernel takes it. */
struct probe_draft {
	enum probe_fit fit;
	char *text; /* its place and its arguments; or else why it does not fit */
	bool is_from_dwarf;
};

/* The caller frees the text. It changes nothing, and needs no root. */
struct probe_draft probe_draft(struct kernel_types *types, const struct probe_spec *spec);

bool probes_are_possible(const struct capture *capture);

/*
 * The probe lasts until the capture stops. It holds no module back, and the kernel arms it again
 * when its module returns.
 */
int probe_set(struct capture *capture, const char *name, const struct probe_spec *spec,
	      const char *draft, bool keeps_failures, struct error *error);

/* The kernel then empties our buffers. */
void probe_remove(struct capture *capture, const char *name);
