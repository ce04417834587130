/* Notices kernel modules that come, go and return. It holds no reference to any. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

struct loaded_module {
	char name[64];
	uint64_t load; /* see module_load() */
};

struct module_list {
	VECTOR(struct loaded_module) all;
	bool is_unsettled; /* one is on its way in or out */
};

struct module_watch {
	int bell;    /* the kernel's uevents; -1 if they cannot be had */
	int counter; /* of all uevents; likewise */
	uint64_t count;
	struct module_list list;
	uint64_t looked_at;
	uint64_t recent_look, settled_look;
};

/* Names with commas between; a module that was reloaded is in both. */
struct module_change {
	struct buf came, went;
	uint64_t came_after, went_after;
};

/* The process gets SIGIO when it is worth looking, so that must be blocked. */
void module_watch_open(struct module_watch *watch);

/* Cheap unless something has changed. If it gives true, free the change. */
bool module_watch_look(struct module_watch *watch, uint64_t now, struct module_change *change);
void module_change_free(struct module_change *change);

/* It may be closed again. */
void module_watch_close(struct module_watch *watch);

/* A number that differs for each time that the module is loaded. 0 if it is not there. */
uint64_t module_load(const char *name);
