/* The running kernel's BTF, which says where a probe finds its fields. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct kernel_types;

/* `folder` holds vmlinux and a file for each module, as /sys/kernel/btf does. */
struct kernel_types *kernel_types_open(const char *folder, struct error *error);
void kernel_types_free(struct kernel_types *types);

/* Chooses the function that the next call is about. */
int kernel_types_choose(struct kernel_types *types, const char *module, const char *function,
			struct error *error);

/* Turns a field of trace/probe_spec.h into an argument of a kprobe event. */
int kernel_types_add_fetch(struct kernel_types *types, const char *field, struct buf *out,
			   struct error *error);
