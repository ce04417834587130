/* Gives names and lines to the frames of programs' call stacks, from the files on this host. */
#pragma once

#include "base/map.h"

/* Zeroed is ready. */
struct modules {
	struct map by_file;
};

struct module;

/* Text is empty and the line 0 where they are unknown. */
struct named_frame {
	uint64_t offset;
	const char *function, *module, *file;
	int line;
};

typedef void frame_visitor(void *context, const struct named_frame *frame);

/* Quick. It opens the file, so that this can be removed before it is read. */
struct module *modules_find(struct modules *modules, const char *path);

/* Visits the function that a return address is in, after any that were inlined there. */
void module_resolve(struct module *module, uint64_t offset, frame_visitor *visit, void *context);

void modules_free(struct modules *modules);
