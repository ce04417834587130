#include "capture/kernel/probe_group.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/scan.h"
#include "capture/host/host.h"

static const struct host_files this_host = { "" };

static struct probe_group respell(const char *name, char from, char to)
{
	struct probe_group result;

	snprintf(result.name, sizeof(result.name), "%s", name);
	for (char *at = result.name; (at = strchr(at, from));)
		*at = to;
	return result;
}

struct probe_group probe_group_of(const char *instance_name)
{
	return respell(instance_name, '-', '_');
}

bool is_probe_group(const char *system)
{
	struct scan scan = scan_of(span_of(system));
	uint64_t number;

	return scan_text(&scan, "rdmatrace_") && scan_decimal(&scan, &number) &&
	       scan_char(&scan, '_') && scan_decimal(&scan, &number) && scan_done(&scan);
}

int probe_group_command(const char *top, const char *line)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/kprobe_events", top);

	/* Truncating this file would remove everybody's probes. */
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	int failure = fd < 0 || write(fd, line, strlen(line)) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return failure;
}

static void remove_group(const char *top, const char *group)
{
	struct host_names events = host_list(this_host, "%s/events/%s", top, group);
	char line[2 * NAME_MAX];

	for (size_t i = 0; i < events.count; i++) {
		if (host_access(this_host, F_OK, "%s/events/%s/%s/id", top, group, events.items[i]))
			continue;
		snprintf(line, sizeof(line), "-:%s/%s\n", group, events.items[i]);
		probe_group_command(top, line);
	}
	host_names_free(&events);
}

void probe_groups_sweep(const char *top)
{
	struct host_names systems = host_list(this_host, "%s/events", top);

	for (size_t i = 0; i < systems.count; i++)
		if (is_probe_group(systems.items[i]) &&
		    host_access(this_host, F_OK, "%s/instances/%s", top,
				respell(systems.items[i], '_', '-').name) == ENOENT)
			remove_group(top, systems.items[i]);
	host_names_free(&systems);
}
