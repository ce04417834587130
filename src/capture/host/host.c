#include "capture/host/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16 };

struct path {
	char text[PATH_MAX];
};

PRINTF_LIKE(2, 0)
static struct path path_of(struct host_files host, const char *format, va_list args)
{
	struct path path;
	size_t used = (size_t)snprintf(path.text, sizeof(path.text) / 2, "%s", host.root);

	used = min_u64(used, sizeof(path.text) / 2 - 1);
	vsnprintf(path.text + used, sizeof(path.text) - used, format, args);
	return path;
}

/* Declares `path` from the arguments of the function that it is in. */
#define TAKE_PATH(host, format)                         \
	va_list args;                                   \
	va_start(args, format);                         \
	struct path path = path_of(host, format, args); \
	va_end(args)

PRINTF_LIKE(2, 3) static FILE *open_file(struct host_files host, const char *format, ...)
{
	TAKE_PATH(host, format);
	return fopen(path.text, "re");
}

struct host_text host_read(struct host_files host, const char *format, ...)
{
	TAKE_PATH(host, format);
	struct host_text line = { "" };
	FILE *file = fopen(path.text, "re");

	if (!file)
		return line;
	if (!fgets(line.text, sizeof(line.text), file))
		line.text[0] = '\0';
	fclose(file);
	line.text[strcspn(line.text, "\n")] = '\0';
	return line;
}

bool host_read_all(struct host_files host, struct buf *out, const char *format, ...)
{
	TAKE_PATH(host, format);
	int fd = open(path.text, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return false;
	while ((got = read(fd, buf_reserve(out, READ_SIZE), READ_SIZE)) > 0)
		out->length += (size_t)got;
	close(fd);
	return !got;
}

struct host_text host_link_name(struct host_files host, const char *format, ...)
{
	TAKE_PATH(host, format);
	struct host_text target = { "" }, name = { "" };

	if (readlink(path.text, target.text, sizeof(target.text) - 1) > 0)
		snprintf(name.text, sizeof(name.text), "%s", basename(target.text));
	return name;
}

int host_access(struct host_files host, int mode, const char *format, ...)
{
	TAKE_PATH(host, format);
	return eaccess(path.text, mode) ? errno : 0;
}

struct host_names host_list(struct host_files host, const char *format, ...)
{
	TAKE_PATH(host, format);
	struct host_names names = { 0 };
	struct dirent **entries = NULL;
	int count = scandir(path.text, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			*vector_push(&names) = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return names;
}

void host_names_free(struct host_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
}

/* File names have dashes where module names have underscores. */
static bool names_module(char *line, const char *name)
{
	line[strcspn(line, ":\n")] = '\0';

	const char *file = basename(line);

	for (; *name; name++, file++)
		if (*file != *name && !(*file == '-' && *name == '_'))
			return false;
	return !strncmp(file, ".ko", 3);
}

static bool lists_module(struct host_files host, const char *list, const char *name)
{
	FILE *file = open_file(host, "/lib/modules/%s/%s",
			       host_read(host, "/proc/sys/kernel/osrelease").text, list);
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = names_module(line, name);
	free(line);
	fclose(file);
	return found;
}

enum module_state host_module(struct host_files host, const char *name)
{
	if (!host_access(host, F_OK, "/sys/module/%s", name) ||
	    lists_module(host, "modules.builtin", name))
		return MODULE_LOADED;
	return lists_module(host, "modules.dep", name) ? MODULE_INSTALLED : MODULE_ABSENT;
}

const char *host_tracefs(struct host_files host)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	/* A mounted tracefs may be closed to us, but the bare mount point is open to all. */
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int failure = host_access(host, F_OK, "%s/events", places[i]);

		if (!failure || (failure == EACCES && !i))
			return places[i];
	}
	return NULL;
}

struct host_text host_lockdown(struct host_files host)
{
	struct host_text modes = host_read(host, "/sys/kernel/security/lockdown"), mode = { "" };
	const char *chosen = strchr(modes.text, '[');

	if (chosen)
		snprintf(mode.text, sizeof(mode.text), "%.*s", (int)strcspn(chosen + 1, "]"),
			 chosen + 1);
	return mode;
}
