#include <fnmatch.h>

#include "base/progress.h"
#include "cli/inputs.h"
#include "cli/shifts.h"
#include "drivers/driver.h"
#include "view/events.h"

struct print_options {
	struct words patterns;
	uint64_t from, to;
	bool as_json;
	VECTOR(struct decoder *) decoders;
	bool selected_any;
};

static bool matches(const char *pattern, const struct event_type *type, const char *system)
{
	const char *colon = strchr(pattern, ':');

	if (!colon)
		return !fnmatch(pattern, type->name, 0) || (system && !strcmp(pattern, system));

	char *system_pattern = xstrndup(pattern, (size_t)(colon - pattern));
	bool fits = !system || !fnmatch(system_pattern, system, 0);

	free(system_pattern);
	/* Text seldom names the system, and then "system:*" says nothing of an event. */
	return fits && (system || strcmp(colon + 1, "*") != 0) &&
	       !fnmatch(colon + 1, type->name, 0);
}

static bool select_type(void *context, struct event_type *type)
{
	struct print_options *options = context;
	size_t driver;
	const struct driver_event *entry = driver_find_event(type->system, type->name, &driver);
	const char *system = type->system ? type->system
			     : entry	  ? driver_event_system(drivers[driver], entry)
					  : NULL;
	bool wanted = !options->patterns.count;

	for (size_t i = 0; i < options->patterns.count; i++)
		wanted |= matches(options->patterns.items[i], type, system);
	if (wanted && entry && type->is_text)
		*vector_push(&options->decoders) = type->binding =
			driver_decoder(drivers[driver], entry, type);
	options->selected_any |= wanted;
	return wanted;
}

/* The bounds are compared with times as they are printed, so that one copied from a line includes
 * it. */
static bool in_window(const struct print_options *options, uint64_t start, uint64_t end)
{
	return (end >= options->from || options->from - end <= NS_PER_US / 2) &&
	       (start <= options->to || start - options->to < NS_PER_US / 2);
}

static struct progress measure(const void *context)
{
	const struct merge *merge = context;
	struct progress sum = { 0 };
	bool is_known = true;

	for (size_t i = 0; i < merge->sources.count; i++) {
		sum.done += merge->sources.items[i]->bytes_done;
		sum.total += merge->sources.items[i]->bytes_total;
		is_known &= merge->sources.items[i]->bytes_total > 0;
	}
	return (struct progress){ sum.done, is_known ? sum.total : 0 };
}

static void show_progress(const struct merge *merge)
{
	progress_start(measure, merge);
}

static int print_all(struct merge *merge, const struct print_options *options)
{
	struct output out = output_stdout();
	struct event_printer printer = { .out = &out,
					 .json = options->as_json,
					 .name_files = merge->sources.count > 1 };
	enum source_status status;
	struct error error;

	for (size_t i = 0; i < merge->sources.count; i++)
		drivers_advise(&merge->sources.items[i]->trace);
	show_progress(merge);
	while ((status = merge_next(merge, &error)) <= SOURCE_GAP && !out.failure) {
		const struct source *source = merge->current;

		if (status == SOURCE_EVENT &&
		    in_window(options, source->event.time, source->event.time))
			print_event(&printer, &source->event, source->event.type->binding);
		else if (status == SOURCE_GAP &&
			 in_window(options, source->gap.start, source->gap.end))
			print_gap(&printer, &source->gap);
	}
	progress_stop();
	print_finish(&printer);
	output_flush(&out);
	for (size_t i = 0; status == SOURCE_END && i < merge->sources.count; i++)
		inputs_tell_damage(&merge->sources.items[i]->trace);
	if (status == SOURCE_END && options->patterns.count && !options->selected_any)
		tell("no event matches -e %s", options->patterns.items[0]);
	return finish_output(&out, status == SOURCE_FAILED ? fail(&error) : EXIT_CLEAN);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct print_options options = { .to = UINT64_MAX };
	const struct flag flags[] = {
		{ 'e', "event", "GLOB",
		  "only these events: NAME, SYSTEM or SYSTEM:NAME; may be repeated", read_word,
		  &options.patterns },
		{ 0, "from", "TIME", "start at this timestamp", read_duration, &options.from },
		{ 0, "to", "TIME", "stop after this timestamp", read_duration, &options.to },
		{ 0, "json", NULL, "one object a line, with typed fields", read_switch,
		  &options.as_json },
		{ 0 },
	};
	struct inputs inputs = { 0 };
	struct merge merge = { 0 };
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status == KEEP_GOING)
		status = inputs_init(&inputs, files, false, &error) ||
					 shifts_find(&inputs, &error) ||
					 inputs_open_all(&inputs, &merge,
							 (struct selector){ select_type, &options },
							 &error)
				 ? fail(&error)
				 : print_all(&merge, &options);
	merge_close(&merge);
	inputs_free(&inputs);
	for (size_t i = 0; i < options.decoders.count; i++)
		decoder_free(options.decoders.items[i]);
	free(options.decoders.items);
	free(options.patterns.items);
	return status;
}

const struct command print_command = {
	.name = "print",
	.operands = "[FILE...]",
	.summary = "print events as the kernel does, or as JSON",
	.description = "Prints the events of any subsystem in the layout of the kernel's trace file, with pointers raw. Gaps are marked as the kernel marks them.",
	.examples = {
		{ "print trace.dat", "every event" },
		{ "print -e '*_mr_*' --from 18.15 --to 18.2", "some events, between two timestamps" },
		{ "print --json -e mr_alloc", "typed fields, for jq" },
	},
	.run = run,
};
