#include "capture/kernel/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/scan.h"
#include "capture/host/host.h"
#include "capture/kernel/probe_group.h"

#ifdef HAVE_LIBTRACEFS
#include <tracefs.h>

#define NAME_START "rdmatrace-"

enum { PATH_SIZE = 1024 };

struct instance {
	struct tracefs_instance *handle;
	char *directory;
	int keeper; /* while this is open, the kernel refuses to remove the instance */
};

static const struct host_files this_host = { "" };

static int explain_refusal(int code, struct error *error)
{
	if (!strcmp(host_lockdown(this_host).text, "confidentiality"))
		return error_set(error, "kernel lockdown (confidentiality) forbids tracing; boot "
					"with lockdown=integrity or lockdown=none");
	if (geteuid())
		return error_set(error,
				 "recording the kernel's events needs root; run it with sudo");
	if (!host_tracefs(this_host))
		return error_set(error, "tracefs is not mounted; run "
					"'mount -t tracefs nodev /sys/kernel/tracing'");
	return error_set(error, "cannot make an instance in %s: %s; %s", host_tracefs(this_host),
			 strerror(code),
			 code == EROFS ? "mount it for writing"
				       : "'rdmatrace doctor' says what is in the way");
}

static bool is_our_name(const char *name)
{
	struct scan scan = scan_of(span_of(name));
	uint64_t number;

	return scan_text(&scan, NAME_START) && scan_decimal(&scan, &number) &&
	       scan_char(&scan, '-') && scan_decimal(&scan, &number) && scan_done(&scan);
}

/* The kernel tells the dead from the living, also across PID namespaces: see `keeper`. */
static void clear_leftovers(const char *path, int directory)
{
	struct host_names names = host_list(this_host, "%s", path);

	for (size_t i = 0; i < names.count; i++)
		if (is_our_name(names.items[i]))
			unlinkat(directory, names.items[i], AT_REMOVEDIR);
	host_names_free(&names);
}

static int create(struct instance *instance)
{
	char name[64];

	for (unsigned attempt = 0; !attempt || tracefs_instance_exists(name); attempt++)
		snprintf(name, sizeof(name), NAME_START "%d-%u", getpid(), attempt);
	instance->handle = tracefs_instance_create(name);
	if (!instance->handle)
		return -1;
	instance->directory = tracefs_instance_get_dir(instance->handle);
	instance->keeper = instance_open_file(instance, O_WRONLY, "free_buffer");
	if (!instance->directory || instance->keeper < 0)
		return -1;
	/* If we are killed, closing the keeper stops the tracing and frees its memory. */
	instance_write(instance, "1", "options/disable_on_free");
	return instance_write(instance, "0", "tracing_on");
}

struct instance *instance_open(struct error *error)
{
	/* We look first, because libtracefs would mount it and leave it so. */
	const char *top = host_tracefs(this_host) ? tracefs_tracing_dir() : NULL;
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/instances", top ? top : "");

	int directory = top ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (directory < 0) {
		explain_refusal(errno, error);
		return NULL;
	}

	struct instance *instance = xmalloc(sizeof(*instance));

	*instance = (struct instance){ .keeper = -1 };
	/* Until its keeper is open, another recorder would take ours for a leftover. */
	flock(directory, LOCK_EX);
	clear_leftovers(path, directory);
	probe_groups_sweep(top);
	if (create(instance)) {
		explain_refusal(errno, error);
		instance_close(instance);
		instance = NULL;
	}
	close(directory);
	return instance;
}

void instance_close(struct instance *instance)
{
	if (!instance)
		return;
	if (instance->keeper >= 0)
		close(instance->keeper);
	if (instance->handle) {
		tracefs_instance_destroy(instance->handle);
		probe_groups_sweep(instance_top());
	}
	tracefs_instance_free(instance->handle);
	tracefs_put_tracing_file(instance->directory);
	free(instance);
}

const char *instance_top(void)
{
	return tracefs_tracing_dir();
}

const char *instance_directory(const struct instance *instance)
{
	return instance->directory;
}

#define FORMAT_PATH(path, file)                            \
	do {                                               \
		va_list args;                              \
		va_start(args, file);                      \
		vsnprintf(path, sizeof(path), file, args); \
		va_end(args);                              \
	} while (0)

char *instance_read(struct instance *instance, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);
	return tracefs_instance_file_read(instance->handle, path, NULL);
}

int instance_write(struct instance *instance, const char *text, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);
	return tracefs_instance_file_write(instance->handle, path, text) < 0 ? -1 : 0;
}

int instance_open_file(struct instance *instance, int flags, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);
	return tracefs_instance_file_open(instance->handle, path, flags | O_CLOEXEC);
}

char *instance_read_shared(const char *file)
{
	return tracefs_instance_file_read(NULL, file, NULL);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct instance *instance_open(struct error *error)
{
	error_set(error, "this rdmatrace was built without libtracefs, so it cannot record; "
			 "install libtracefs-dev (or libtracefs-devel) and build it again");
	return NULL;
}

void instance_close(struct instance *instance)
{
}

const char *instance_top(void)
{
	return "";
}

const char *instance_directory(const struct instance *instance)
{
	return "";
}

char *instance_read(struct instance *instance, const char *file, ...)
{
	return NULL;
}

int instance_write(struct instance *instance, const char *text, const char *file, ...)
{
	return -1;
}

int instance_open_file(struct instance *instance, int flags, const char *file, ...)
{
	return -1;
}

char *instance_read_shared(const char *file)
{
	return NULL;
}
#endif
