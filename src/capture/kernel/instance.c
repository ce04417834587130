#include "capture/kernel/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scan.h"
#include "capture/host/host.h"
#include "capture/kernel/probe_group.h"

#define NAME_START "rdmatrace-"

enum { DIRECTORY_SIZE = 128, PATH_SIZE = 1024 };

struct instance {
	const char *top;
	char directory[DIRECTORY_SIZE]; /* empty until it is made */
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
	char path[DIRECTORY_SIZE];

	/* A recorder in another PID namespace may have our pid. */
	for (unsigned attempt = 0; !attempt || !access(path, F_OK); attempt++)
		snprintf(path, sizeof(path), "%s/instances/" NAME_START "%d-%u", instance->top,
			 getpid(), attempt);
	if (mkdir(path, 0750))
		return -1;
	memcpy(instance->directory, path, sizeof(path));
	instance->keeper = instance_open_file(instance, O_WRONLY, "free_buffer");
	if (instance->keeper < 0)
		return -1;
	/* If we are killed, closing the keeper stops the tracing and frees its memory. */
	instance_write(instance, "1", "options/disable_on_free");
	return instance_write(instance, "0", "tracing_on");
}

struct instance *instance_open(struct error *error)
{
	const char *top = host_tracefs(this_host);
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/instances", top ? top : "");

	int directory = top ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (directory < 0) {
		explain_refusal(errno, error);
		return NULL;
	}

	struct instance *instance = xmalloc(sizeof(*instance));

	*instance = (struct instance){ .top = top, .keeper = -1 };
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
	if (*instance->directory) {
		rmdir(instance->directory);
		probe_groups_sweep(instance->top);
	}
	free(instance);
}

const char *instance_top(const struct instance *instance)
{
	return instance->top;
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

static char *read_text(const char *directory, const char *file)
{
	struct buf text = { 0 };
	bool has_text = host_read_all(this_host, &text, "%s/%s", directory, file) && text.length;
	/* Each event's format is kept, and needs far less room than reading took. */
	char *copy = has_text ? xstrdup(buf_string(&text)) : NULL;

	buf_free(&text);
	return copy;
}

static int open_file(const struct instance *instance, int flags, const char *file)
{
	char path[DIRECTORY_SIZE + PATH_SIZE];

	snprintf(path, sizeof(path), "%s/%s", instance->directory, file);
	return open(path, flags | O_CLOEXEC);
}

char *instance_read(struct instance *instance, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);
	return read_text(instance->directory, path);
}

int instance_write(struct instance *instance, const char *text, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);

	int fd = open_file(instance, O_WRONLY | O_TRUNC, path);

	if (fd < 0)
		return -1;

	ssize_t written = write(fd, text, strlen(text));

	close(fd);
	return written < 0 ? -1 : 0;
}

int instance_open_file(struct instance *instance, int flags, const char *file, ...)
{
	char path[PATH_SIZE];

	FORMAT_PATH(path, file);
	return open_file(instance, flags, path);
}

char *instance_read_shared(const struct instance *instance, const char *file)
{
	return read_text(instance->top, file);
}
