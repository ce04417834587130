/* Turns a field of trace/probe_spec.h into an argument of a kprobe event. */
#pragma once

#include "base/error.h"
#include "capture/kernel/kernel_types.h"

/* Whether the kernel takes it as it is, so that it needs no types. */
bool fetch_is_ready(const char *field);

/* The function must have a type. */
int fetch_add(struct kernel_types *types, const struct kernel_function *function, const char *field,
	      struct buf *out, struct error *error);
