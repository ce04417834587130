#include "capture/kernel/probes.h"

#include <unistd.h>

#include "capture/host/host.h"
#include "capture/kernel/fetch.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/probe_group.h"

/* How many calls may be under way at once before a return is missed. */
#define RETURN_PROBE "r1024"

static const struct host_files this_host = { "" };

static enum probe_fit add_arguments(struct kernel_types *types,
				    const struct kernel_function *function,
				    const struct probe_spec *spec, struct buf *text)
{
	struct error why;

	for (const char *const *field = spec->fields; *field; field++) {
		buf_addc(text, ' ');
		if (fetch_is_ready(*field)) {
			buf_adds(text, *field);
		} else if (!function->type.source) {
			text->length = 0;
			buf_addf(text, "%s has neither BTF nor debug information that can be read",
				 *function->module.text ? function->module.text : "the kernel");
			return PROBE_LACKS_TYPES;
		} else if (fetch_add(types, function, *field, text, &why)) {
			text->length = 0;
			buf_addf(text, "this kernel's %s has %s", spec->function, why.text);
			return PROBE_LACKS_FIELD;
		}
	}
	return PROBE_FITS;
}

struct probe_draft probe_draft(struct kernel_types *types, const struct probe_spec *spec)
{
	struct kernel_function function =
		kernel_types_find_function(types, spec->module, spec->function);
	enum probe_fit fit = PROBE_LACKS_FUNCTION;
	struct buf text = { 0 };

	if (function.exists) {
		buf_addf(&text, "%s%s%s", function.module.text, *function.module.text ? ":" : "",
			 spec->function);
		fit = add_arguments(types, &function, spec, &text);
	} else {
		buf_addf(&text, "no RDMA module has the function %s", spec->function);
	}
	return (struct probe_draft){ fit, buf_string(&text), function.is_from_dwarf };
}

bool probes_are_possible(const struct capture *capture)
{
	return !host_access(this_host, F_OK, "%s/kprobe_events", instance_top(capture->instance));
}

static bool fires_on_return(const struct probe_spec *spec)
{
	for (const char *const *field = spec->fields; *field; field++)
		if (strstr(*field, "$retval"))
			return true;
	return false;
}

static struct probe_group group_of(const struct capture *capture)
{
	return probe_group_of(strrchr(instance_directory(capture->instance), '/') + 1);
}

/* Takes the line over. Gives 0 or an errno value. */
static int command(const struct capture *capture, struct buf *line)
{
	int failure = probe_group_command(instance_top(capture->instance), buf_string(line));

	buf_free(line);
	return failure;
}

int probe_set(struct capture *capture, const char *name, const struct probe_spec *spec,
	      const char *draft, bool keeps_failures, struct error *error)
{
	struct probe_group group = group_of(capture);
	struct buf line = { 0 };

	buf_addf(&line, "%s:%s/%s %s\n", fires_on_return(spec) ? RETURN_PROBE : "p", group.name,
		 name, draft);

	int failure = command(capture, &line);

	if (failure)
		return error_set(error, "the kernel refuses a probe on %s: %s", spec->function,
				 strerror(failure));
	failure = capture_enable(
		capture,
		&(struct event_choice){ .system = group.name,
					.name = name,
					.filter = keeps_failures ? spec->failures : spec->filter,
					.keeps_failures = keeps_failures,
					.outlasts_round = true });
	if (!failure)
		return 0;
	probe_remove(capture, name);
	return error_set(error, "the kernel cannot arm a probe on %s: %s", spec->function,
			 strerror(failure));
}

void probe_remove(struct capture *capture, const char *name)
{
	struct probe_group group = group_of(capture);
	struct buf line = { 0 };

	capture_disable(capture, group.name, name);
	buf_addf(&line, "-:%s/%s\n", group.name, name);
	command(capture, &line);
}
