/* What this host's /sys, /proc and /lib/modules say. Nothing here changes anything. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"
#include "base/util.h"

/* Every path is taken under `root`: "" for this host, or a folder with copies of its files. */
struct host_files {
	const char *root;
};

struct host_text {
	char text[512];
};

struct host_names {
	char **items;
	size_t count;
	size_t capacity;
};

/* The first line of a file; empty if it cannot be read. */
struct host_text host_read(struct host_files host, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends a whole file. False, with errno set, if it cannot be read to its end. */
bool host_read_all(struct host_files host, struct buf *out, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The last part of where a symbolic link points; empty if it is none. */
struct host_text host_link_name(struct host_files host, const char *format, ...) PRINTF_LIKE(2, 3);

/* 0 if the path allows access(2) in that mode, or else the errno. */
int host_access(struct host_files host, int mode, const char *format, ...) PRINTF_LIKE(3, 4);

/* The names in a folder, sorted. */
struct host_names host_list(struct host_files host, const char *format, ...) PRINTF_LIKE(2, 3);
void host_names_free(struct host_names *names);

enum module_state { MODULE_ABSENT, MODULE_INSTALLED, MODULE_LOADED };

enum module_state host_module(struct host_files host, const char *name);

/* Where tracefs is mounted, or NULL. */
const char *host_tracefs(struct host_files host);

/* "none", "integrity" or "confidentiality"; empty if the kernel does not say. */
struct host_text host_lockdown(struct host_files host);
