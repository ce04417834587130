/* Samples of the calls that the models count: by call stack, or for the whole job. */
#include "job/diff/gather.h"
#include "model/core/deed.h"
#include "model/io/display.h"
#include "model/pin/pin.h"
#include "model/region/caller.h"
#include "model/region/region.h"

static void gather_refusal(const struct gathering *gathering, const struct deed *deed)
{
	struct shown error = show_errno((int)deed->value);
	struct buf name = { 0 };

	buf_adds(&name, deed->call ? deed->call : "a registration");
	if (deed->value)
		buf_addf(&name, " with %.*s", (int)strcspn(error.text, "("), error.text);
	name.length -= name.length && name.data[name.length - 1] == ' ';
	gather_sample(gathering, TOPIC_REFUSAL, buf_string(&name), rank_or_none(&deed->place),
		      deed->stack)
		->count = deed->count;
	buf_free(&name);
}

static void gather_queue(const struct gathering *gathering, const struct deed *deed)
{
	bool is_cq = deed->kind == DEED_CQ;
	struct setup setup = { 0 };

	setup_put(&setup, is_cq ? ATTRIBUTE_CQ_SIZE : ATTRIBUTE_SRQ_SIZE, deed->value, deed->value);
	gather_setup(gathering, is_cq ? "CQ" : "SRQ", rank_or_none(&deed->place), deed->stack,
		     &setup)
		->count = deed->count;
}

void gather_calls(const struct gathering *gathering, const struct origin *origin)
{
	const struct caller *caller;
	const struct deed *deed;

	map_for_each(deed, &deed_in(origin)->by_likeness)
		(deed->kind == DEED_REFUSAL ? gather_refusal : gather_queue)(gathering, deed);
	map_for_each(caller, &caller_in(origin)->by_stack) {
		struct sample *sample = gather_sample(gathering, TOPIC_REGISTRATION, "",
						      rank_or_none(&caller->place), caller->stack);

		sample->count = caller->count;
		sample->bytes = caller->bytes;
	}
}

static void gather_timing(const struct gathering *gathering, enum attribute attribute,
			  const char *name, const struct histogram *histogram)
{
	const struct spread spread = { histogram->count, histogram_percentile(histogram, 10),
				       histogram_percentile(histogram, 50),
				       histogram_percentile(histogram, 90) };
	struct sample *sample = gather_sample(gathering, TOPIC_TIMING, name, NO_RANK, NULL);

	sample->timing.attribute = attribute;
	sample->timing.spread = lexicon_copy(&gathering->diff->lexicon, &spread, sizeof(spread));
}

static void gather_ios(const struct gathering *gathering, const struct io_totals *totals,
		       bool is_timed)
{
	for (size_t i = 0; i < totals->operations.rows.count; i++) {
		const struct operation_row *row = (const void *)totals->operations.rows.items[i];
		const struct shown name = show_as("%s %s", row->name.first, row->name.second);

		gather_sample(gathering, TOPIC_IO, name.text, NO_RANK, NULL)->count =
			row->latency.count;
		if (is_timed)
			gather_timing(gathering, ATTRIBUTE_IO_LATENCY, name.text, &row->latency);
	}
}

/* The totals less those that have a caller. */
static void gather_kernel_regions(const struct gathering *gathering,
				  const struct region_totals *totals)
{
	struct batch_sum users = batch_add_up(
		batch_of(&gathering->diff->samples[TOPIC_REGISTRATION]), gathering->side);
	struct sample *sample =
		gather_sample(gathering, TOPIC_REGISTRATION, "kernel", NO_RANK, NULL);

	sample->count = elapsed(users.count, totals->uses);
	sample->bytes = elapsed(users.bytes, totals->bytes);
}

void gather_totals(const struct gathering *gathering, const struct job *job)
{
	const struct region_totals *regions = job->analysis.totals[MODEL_region];
	const struct pin_totals *pins = job->analysis.totals[MODEL_pin];
	bool is_timed = true;

	for (size_t i = 0; i < job->origins.count; i++)
		is_timed &= !job->origins.items[i]->trace->is_untimed;
	if (gathering->run->sorts & SORT_KERNEL)
		gather_kernel_regions(gathering, regions);
	gather_sample(gathering, TOPIC_REGISTRATION, "pin cache", NO_RANK, NULL)->count =
		pins->inserts;
	gather_ios(gathering, job->analysis.totals[MODEL_io], is_timed);
	if (!is_timed)
		return;
	gather_timing(gathering, ATTRIBUTE_REGISTRATION_TIME, "", &regions->registration);
	gather_timing(gathering, ATTRIBUTE_INVALIDATION_TIME, "", &regions->invalidation);
}
