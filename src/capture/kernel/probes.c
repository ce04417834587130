#include "capture/kernel/probes.h"

#include <unistd.h>

#include "capture/host/host.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/probe_group.h"

/* How many calls may be under way at once before a return is missed. */
#define RETURN_PROBE "r1024"

static const struct host_files this_host = { "" };

struct kernel_types *probes_open(const struct capture *capture, struct error *error)
{
	if (!host_access(this_host, F_OK, "%s/kprobe_events", instance_top(capture->instance)))
		return kernel_types_open("/sys/kernel/btf", error);
	error_set(error, "the kernel has no kprobe events (CONFIG_KPROBE_EVENTS)");
	return NULL;
}

static bool fires_on_return(const struct probe_spec *spec)
{
	for (const char *const *field = spec->fields; *field; field++)
		if (strstr(*field, "$retval"))
			return true;
	return false;
}

static int define(const char *top, struct kernel_types *types, const char *group, const char *name,
		  const struct probe_spec *spec, struct error *error)
{
	bool is_module = !host_access(this_host, F_OK, "/sys/module/%s/initstate", spec->module);
	int status = kernel_types_choose(types, spec->module, spec->function, error);
	struct buf line = { 0 };

	buf_addf(&line, "%s:%s/%s %s%s%s", fires_on_return(spec) ? RETURN_PROBE : "p", group, name,
		 is_module ? spec->module : "", is_module ? ":" : "", spec->function);
	for (const char *const *field = spec->fields; !status && *field; field++) {
		buf_addc(&line, ' ');
		status = kernel_types_add_fetch(types, *field, &line, error);
	}
	buf_addc(&line, '\n');

	int failure = status ? 0 : probe_group_command(top, buf_string(&line));

	buf_free(&line);
	return failure ? error_set(error, "the kernel refuses the probe: %s", strerror(failure))
		       : status;
}

int probe_enable(struct capture *capture, struct kernel_types *types, const char *name,
		 const struct probe_spec *spec, struct error *error)
{
	struct probe_group group =
		probe_group_of(strrchr(instance_directory(capture->instance), '/') + 1);

	if (define(instance_top(capture->instance), types, group.name, name, spec, error))
		return -1;
	if (spec->filter)
		instance_write(capture->instance, spec->filter, "events/%s/%s/filter", group.name,
			       name);

	int failure = capture_enable(capture, group.name, name);

	if (failure)
		return error_set(error, "the kernel cannot arm the probe: %s", strerror(failure));
	owners_watch(&capture->owners, capture->formats.items[capture->formats.count - 1].text);
	return 0;
}
