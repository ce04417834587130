/*
 * A tracefs instance of our own. Outside it, only its probes are added.
 *
 * libtracefs is not used. As of 1.6 it cannot set the clock, lists every system to enable one
 * event, and reads a page for each system call. What is left of it is open(), read() and write().
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct instance;

/* Tracing is off in it. Also removes the instances and probes of recorders that were killed. */
struct instance *instance_open(struct error *error);

/* Close every descriptor from instance_open_file() first. */
void instance_close(struct instance *instance);

/* Where tracefs is mounted. */
const char *instance_top(const struct instance *instance);
const char *instance_directory(const struct instance *instance);

/* `file` is below the instance's directory. These give NULL or -1, and set errno. */
char *instance_read(struct instance *instance, const char *file, ...) PRINTF_LIKE(2, 3);
int instance_write(struct instance *instance, const char *text, const char *file, ...)
	PRINTF_LIKE(3, 4);
int instance_open_file(struct instance *instance, int flags, const char *file, ...)
	PRINTF_LIKE(3, 4);

/* A file that all instances share, such as saved_cmdlines; or NULL. */
char *instance_read_shared(const struct instance *instance, const char *file);
