#include "capture/kernel/enable.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "capture/kernel/capture.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/probe_group.h"
#include "trace/probe_spec.h"

struct event_switch {
	char *system, *name;
	char *filter;	      /* empty for none */
	bool is_filter_stale; /* the function that it names may have moved */
	bool is_on;
	uint64_t round; /* in which it was last chosen */
};

#define BY_NAME ".function == "

static const uint64_t EVERY_ROUND = UINT64_MAX;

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

bool capture_event_has_field(struct capture *capture, const char *system, const char *name,
			     const char *field)
{
	char *format = instance_read(capture->instance, "events/%s/%s/format", system, name);
	char declaration[128];

	snprintf(declaration, sizeof(declaration), " %s;\toffset:", field);

	bool has_it = format && strstr(format, declaration);

	free(format);
	return has_it;
}

static struct event_switch *find_switch(const struct capture *capture, const char *system,
					const char *name)
{
	return map_get(&capture->switches.by_name, hash_text(system), hash_text(name));
}

static struct event_switch *add_switch(struct capture *capture, const struct event_choice *choice)
{
	struct event_switch *added = xmalloc(sizeof(*added));

	*added = (struct event_switch){ .system = xstrdup(choice->system),
					.name = xstrdup(choice->name),
					.filter = xstrdup("") };
	map_put(&capture->switches.by_name, hash_text(added->system), hash_text(added->name),
		added);
	return added;
}

static void free_switch(void *target)
{
	struct event_switch *known = target;

	free(known->system);
	free(known->name);
	free(known->filter);
	free(known);
}

static void forget_switch(struct capture *capture, const struct event_switch *known)
{
	free_switch(map_remove(&capture->switches.by_name, hash_text(known->system),
			       hash_text(known->name)));
}

static int write_setting(struct capture *capture, const char *system, const char *name,
			 const char *file, const char *text)
{
	if (!instance_write(capture->instance, text, "events/%s/%s/%s", system, name, file))
		return 0;
	return errno ? errno : EINVAL;
}

static int set_filter(struct capture *capture, const struct event_choice *choice)
{
	int failure = write_setting(capture, choice->system, choice->name, "filter",
				    choice->filter ? choice->filter : "0");

	if (failure)
		write_setting(capture, choice->system, choice->name, "filter", "0");
	return choice->keeps_failures ? failure : 0;
}

/* Once it is on: a format that was read earlier could be that of a module which has gone since. */
static int describe(struct capture *capture, const struct event_choice *choice)
{
	const char *system = is_probe_group(choice->system) ? PROBE_SYSTEM : choice->system;
	char *format = instance_read(capture->instance, "events/%s/%s/format", choice->system,
				     choice->name);
	char full_name[512];

	if (!format)
		return errno ? errno : EINVAL;
	capture_add_format(capture, system, format);
	free(format);
	snprintf(full_name, sizeof(full_name), "%s:%s", system, choice->name);
	capture_add_lasting_fact(capture, choice->keeps_failures ? FACT_FILTERED : FACT_ENABLED,
				 (union fact_value[]){ { full_name } });
	return 0;
}

static void switch_off(struct capture *capture, struct event_switch *known)
{
	/* If its module is taking it away, capture_forget_unloaded() has yet to find that out. */
	if (!known->is_on || write_setting(capture, known->system, known->name, "enable", "0"))
		return;
	known->is_on = false;
	capture->switches.flips++;
}

int capture_enable(struct capture *capture, const struct event_choice *choice)
{
	struct event_switch *known = find_switch(capture, choice->system, choice->name);
	const char *filter = choice->filter ? choice->filter : "";

	if (known && known->is_on && known->round >= capture->switches.round)
		return 0;

	bool was_on = known && known->is_on;
	bool has_new_filter =
		known ? known->is_filter_stale || strcmp(known->filter, filter) != 0 : *filter;
	int failure = has_new_filter ? set_filter(capture, choice) : 0;

	if (!failure && !was_on)
		failure = write_setting(capture, choice->system, choice->name, "enable", "1");
	if (failure)
		return failure;
	known = known ? known : add_switch(capture, choice);
	free(known->filter);
	known->filter = xstrdup(filter);
	known->is_filter_stale = false;
	known->is_on = true;
	known->round = choice->outlasts_round ? EVERY_ROUND : capture->switches.round;
	if (was_on && !has_new_filter)
		return 0;
	capture->switches.flips++;
	failure = describe(capture, choice);
	if (failure)
		switch_off(capture, known);
	return failure;
}

void capture_end_round(struct capture *capture)
{
	struct event_switch *known;

	map_for_each(known, &capture->switches.by_name)
		if (known->round < capture->switches.round)
			switch_off(capture, known);
	capture->switches.round++;
}

void capture_disable(struct capture *capture, const char *system, const char *name)
{
	struct event_switch *known = find_switch(capture, system, name);

	if (!known)
		return;
	switch_off(capture, known);
	forget_switch(capture, known);
}

/* One that has returned already is off. */
static bool was_unloaded(struct capture *capture, const struct event_switch *known)
{
	char *state =
		instance_read(capture->instance, "events/%s/%s/enable", known->system, known->name);
	bool is_gone = !state || (known->is_on && *state == '0');

	free(state);
	return is_gone;
}

bool capture_forget_unloaded(struct capture *capture)
{
	VECTOR(struct event_switch *) gone = { 0 };
	struct event_switch *known;

	map_for_each(known, &capture->switches.by_name) {
		if (known->round != EVERY_ROUND && was_unloaded(capture, known))
			*vector_push(&gone) = known;
		known->is_filter_stale = strstr(known->filter, BY_NAME);
	}
	for (size_t i = 0; i < gone.count; i++)
		forget_switch(capture, gone.items[i]);
	free(gone.items);
	return gone.count;
}

struct event_filter capture_filter_by_function(struct capture *capture, const char *field,
					       const char *function)
{
	uint64_t address = symbols_address_of(&capture->symbols, function);
	struct event_filter filter;

	/* From Linux 6.4 on, the kernel can look up an address that it hides from us. */
	if (address)
		snprintf(filter.text, sizeof(filter.text), "%s == 0x%" PRIx64, field, address);
	else
		snprintf(filter.text, sizeof(filter.text), "%s" BY_NAME "%s", field, function);
	return filter;
}

void switches_free(struct switches *switches)
{
	map_free(&switches->by_name, free_switch);
}
