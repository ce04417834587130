#include "cli/settings.h"

#include <stdio.h>

static const char *read_chosen_time(const char *text, void *target)
{
	struct chosen *chosen = target;

	chosen->is_given = true;
	return read_duration(text, &chosen->value);
}

static const char *read_chosen_count(const char *text, void *target)
{
	struct chosen *chosen = target;

	chosen->is_given = true;
	return read_count(text, &chosen->value);
}

struct flag *threshold_flags(struct threshold_flags *room, struct settings *settings)
{
	size_t count = 0;

	for_each_model(id) {
		for_each_threshold(threshold, id) {
			char *help = room->help[count];

			snprintf(help, sizeof(room->help[0]), "%s (%s)", threshold->help,
				 threshold_show(threshold, threshold->usual).text);
			room->flags[count++] = (struct flag){
				.name = threshold->name,
				.argument = threshold->is_count ? "N" : "TIME",
				.help = help,
				.read = threshold->is_count ? read_chosen_count : read_chosen_time,
				.target = &settings->thresholds[id]
							       [threshold - models[id]->thresholds],
			};
		}
	}
	return room->flags;
}

const char *read_ignored_rule(const char *text, void *target)
{
	struct settings *settings = target;
	char *names = xstrdup(text), *rest = names;
	bool known = true;
	enum rule rule;

	for (const char *name; known && (name = strsep(&rest, ","));)
		if ((known = rule_find(name, &rule)))
			settings->ignored_rules |= UINT64_C(1) << rule;
	free(names);
	return known ? NULL : "a name from 'rdmatrace rules'";
}

const char *read_page_size(const char *text, void *target)
{
	const uint64_t *size = target;

	return !read_size(text, target) && is_page_size(*size) && *size <= 1 << 20
		       ? NULL
		       : "a page size, such as 4096 or 64K";
}

const char *read_fail_level(const char *text, void *target)
{
	enum level *level = target;

	*level = !strcmp(text, "error")	    ? LEVEL_ERROR
		 : !strcmp(text, "warning") ? LEVEL_WARNING
					    : 0;
	return *level || !strcmp(text, "never") ? NULL : "error, warning or never";
}

int status_for_findings(const struct job *job, enum level fail_level)
{
	for (enum level level = LEVEL_ERROR; level <= fail_level; level++)
		if (job->findings.at_level[level])
			return EXIT_FINDINGS;
	return EXIT_CLEAN;
}
