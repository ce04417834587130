/* The kprobe events of one recorder: a group that is named after its tracefs instance. */
#pragma once

#include "base/util.h"

struct probe_group {
	char name[64];
};

struct probe_group probe_group_of(const char *instance_name);

/* Whether a system of events is the group of any recorder. */
bool is_probe_group(const char *system);

/* `top` is where tracefs is mounted. Gives 0 or an errno value. */
int probe_group_command(const char *top, const char *line);

/* Removes the groups whose instance is gone. */
void probe_groups_sweep(const char *top);
