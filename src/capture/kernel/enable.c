/* Finding the kernel's events, and switching them on. */
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "capture/kernel/capture.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/probe_group.h"
#include "trace/probe_spec.h"

/* Cuts the last part off a path, and gives it. */
static char *cut_last(char *path)
{
	char *slash = strrchr(path, '/');

	*slash = '\0';
	return slash + 1;
}

size_t capture_find_events(struct capture *capture, const char *system, const char *name,
			   event_visitor *visit, void *context)
{
	struct buf pattern = { 0 };
	glob_t found = { 0 };
	size_t count = 0;

	buf_addf(&pattern, "%s/events/%s/%s/enable", instance_directory(capture->instance), system,
		 name);
	if (!strchr(system, '/') && !strchr(name, '/'))
		glob(buf_string(&pattern), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		cut_last(found.gl_pathv[i]);
		name = cut_last(found.gl_pathv[i]);
		system = cut_last(found.gl_pathv[i]);
		/* "SYSTEM/./enable" is the switch of a whole system. Another recorder could not
		 * remove a probe that we had on. */
		if (*name == '.' || *system == '.' || is_probe_group(system))
			continue;
		count++;
		if (visit)
			visit(context, system, name);
	}
	globfree(&found);
	buf_free(&pattern);
	return count;
}

bool capture_has_event(struct capture *capture, const char *system, const char *name)
{
	return capture_find_events(capture, system, name, NULL, NULL);
}

bool capture_is_enabled(const struct capture *capture, const char *system, const char *name)
{
	char start[256];

	snprintf(start, sizeof(start), "name: %s\n", name);
	for (size_t i = 0; i < capture->formats.count; i++)
		if (!strcmp(capture->formats.items[i].system, system) &&
		    !strncmp(capture->formats.items[i].text, start, strlen(start)))
			return true;
	return false;
}

int capture_enable(struct capture *capture, const char *system, const char *name)
{
	if (capture_is_enabled(capture, system, name))
		return 0;

	char *format = instance_read(capture->instance, "events/%s/%s/format", system, name);
	char full_name[512];

	if (!format ||
	    instance_write(capture->instance, "1", "events/%s/%s/enable", system, name)) {
		int failure = errno ? errno : EINVAL;

		free(format);
		return failure;
	}
	if (is_probe_group(system))
		system = PROBE_SYSTEM;
	*vector_push(&capture->formats) = (struct stored_format){ xstrdup(system), format };
	symbols_add_format(&capture->symbols, format, capture->layout.long_size);
	snprintf(full_name, sizeof(full_name), "%s:%s", system, name);
	capture_add_fact(capture, FACT_ENABLED, (union fact_value[]){ { full_name } });
	return 0;
}

void capture_filter_function(struct capture *capture, const char *system, const char *name,
			     const char *field, const char *function)
{
	uint64_t address = symbols_address_of(&capture->symbols, function);
	char filter[256];

	/* From Linux 6.4 on, the kernel can look up an address that it hides from us. */
	if (address)
		snprintf(filter, sizeof(filter), "%s == 0x%" PRIx64, field, address);
	else
		snprintf(filter, sizeof(filter), "%s.function == %s", field, function);
	if (instance_write(capture->instance, filter, "events/%s/%s/filter", system, name))
		instance_write(capture->instance, "0", "events/%s/%s/filter", system, name);
}
