#include "base/units.h"
#include "cli/pipeline.h"
#include "view/lives/listing.h"

/* `given` may be NULL. */
static int refuse_kind(const struct command *command, const char *given)
{
	struct buf kinds = { 0 };

	listing_name_kinds(&kinds, ", ", " or ");
	if (given)
		fail_usage(command, "cannot list '%s': give %s", given, buf_string(&kinds));
	else
		fail_usage(command, "say what to list: %s", buf_string(&kinds));
	buf_free(&kinds);
	return EXIT_UNUSABLE;
}

static int choose_kind(const struct command *command, struct listing *listing,
		       struct operands *operands, const char *sort)
{
	if (!operands->count || !listing_choose_kind(listing, operands->items[0]))
		return refuse_kind(command, operands->items[0]);
	operands->items++;
	operands->count--;
	if (listing_sort_by(listing, sort))
		return KEEP_GOING;

	const struct column_set *set = &listing->set;
	struct buf names = { 0 };

	for (size_t i = 0; i < set->count; i++)
		buf_addf(&names, "%s%s", i ? ", " : "", set->columns[i].name);
	tell("cannot sort %s by '%s'; the columns are %s", listing->kind->plural, sort,
	     buf_string(&names));
	buf_free(&names);
	return EXIT_UNUSABLE;
}

static int show(struct listing *listing, enum listing_format format)
{
	struct output out = output_stdout();

	listing_write(listing, &out, format);
	output_flush(&out);
	if (listing->partial_left_out)
		tell("left out %s whose start is not in the trace; --partial lists them",
		     show_count(listing->partial_left_out).text);
	if (listing->unknown_left_out)
		tell("left out %s whose end the trace cannot show",
		     show_count(listing->unknown_left_out).text);
	if (job_input_totals(listing->job).lost)
		tell("events were lost, so rows may be missing");
	return finish_output(&out, EXIT_CLEAN);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	struct listing listing = { .window.end = UINT64_MAX };
	struct maybe_number pid = { 0 }, limit = { 0 };
	bool as_csv = false, as_json = false;
	const char *sort = "start";
	const struct flag flags[] = {
		{ 0, "live", NULL, "only those still live when the trace ends", read_switch,
		  &listing.live_only },
		{ 0, "partial", NULL, "also those whose start is not in the trace", read_switch,
		  &listing.with_partial },
		{ 0, "pid", "PID", "only those that this task began", read_number, &pid },
		{ 0, "device", "NAME", "only those on this device", read_text, &listing.device },
		{ 0, "from", "TIME", "only those live at or after this timestamp", read_duration,
		  &listing.window.start },
		{ 0, "to", "TIME", "only those live at or before it", read_duration,
		  &listing.window.end },
		{ 0, "sort", "COLUMN", "sort by this column (start); -COLUMN descends", read_text,
		  &sort },
		{ 'r', "reverse", NULL, "reverse the order", read_switch, &listing.descending },
		{ 'n', "limit", "N", "only the first N rows", read_number, &limit },
		{ 0, "csv", NULL, "write CSV, with every column", read_switch, &as_csv },
		{ 0, "json", NULL, "write one JSON object a line", read_switch, &as_json },
		PAGE_SIZE_FLAG(&settings),
		{ 0 },
	};
	struct pipeline pipeline;
	struct operands operands;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &operands);

	if (status == KEEP_GOING && as_csv && as_json)
		status = fail_usage(command, "give --csv or --json, not both");
	if (status == KEEP_GOING)
		status = choose_kind(command, &listing, &operands, sort);
	if (status != KEEP_GOING)
		return status;
	listing.has_pid = pid.given;
	listing.pid = pid.value;
	listing.limit = limit.given ? limit.value : UINT64_MAX;
	pipeline_init(&pipeline, &settings,
		      (struct observer){ .life = listing_take, .context = &listing });
	pipeline.needs_lives = true;
	listing.job = pipeline.job;
	if (pipeline_read_files(&pipeline, operands, &error))
		status = fail(&error);
	else
		status = show(&listing, as_csv	  ? LISTING_CSV
					: as_json ? LISTING_JSON
						  : LISTING_TABLE);
	listing_free(&listing);
	pipeline_free(&pipeline);
	return status;
}

static void name_kinds(struct buf *out)
{
	buf_addc(out, ' ');
	listing_name_kinds(out, "|", "|");
}

static void describe_kinds(struct buf *out)
{
	buf_adds(out, "\nKinds:\n");
	for_each_model(id)
		if (models[id]->life)
			buf_addf(out, "  %-12s  %s\n", models[id]->life->plural,
				 models[id]->life->help);
}

const struct command list_command = {
	.name = "list",
	.operands = "[FILE...]",
	.summary = "one row for each life of a kind, such as regions",
	.description = "Lists the lives of one kind. The table leaves out columns that are empty or seldom needed; CSV and JSON have them all.",
	.name_choices = name_kinds,
	.describe_choices = describe_kinds,
	.examples = {
		{ "list regions --sort -exposure -n 10", "the ten that were open to the peer longest" },
		{ "list pins --live", "what is still pinned when the trace ends" },
		{ "list qps a.dat b.dat", "each queue pair of two hosts, with its peer and how it ended" },
		{ "list waits --csv", "for a spreadsheet" },
	},
	.run = run,
};
