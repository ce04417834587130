/* Defines kprobe events in the running kernel, and switches them on. */
#pragma once

#include "capture/kernel/capture.h"
#include "capture/kernel/kernel_types.h"
#include "trace/probe_spec.h"

/* NULL if this kernel, or this build, can have no probes. */
struct kernel_types *probes_open(const struct capture *capture, struct error *error);

/* The error says what is missing. The probe goes when the capture stops. */
int probe_enable(struct capture *capture, struct kernel_types *types, const char *name,
		 const struct probe_spec *spec, struct error *error);
