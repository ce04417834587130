#include "job/diff/gather.h"

#include "model/qp/qp.h"

struct sample *gather_sample(const struct gathering *gathering, enum topic topic, const char *name,
			     uint32_t rank, const struct call_stack *stack)
{
	struct sample_list *samples = &gathering->diff->samples[topic];
	struct sample *sample = vector_push(&samples->list);

	*sample = (struct sample){ .name = gather_text(gathering, name),
				   .side = gathering->side,
				   .order = (uint32_t)samples->list.count,
				   .rank = rank,
				   .peer = NO_RANK,
				   .at = { gather_locus(gathering, stack) },
				   .count = 1 };
	return sample;
}

void setup_put_text(const struct gathering *gathering, struct setup *setup,
		    enum attribute attribute, const char *text)
{
	setup_put(setup, attribute, text, (uintptr_t)gather_text(gathering, text));
}

struct sample *gather_setup(const struct gathering *gathering, const char *noun, uint32_t rank,
			    const struct call_stack *stack, const struct setup *setup)
{
	struct sample *sample = gather_sample(gathering, TOPIC_SETUP, noun, rank, stack);

	sample->setup = lexicon_copy(&gathering->diff->lexicon, setup, sizeof(*setup));
	return sample;
}

void ranks_of_program(struct ranges *ranks, const struct program *program)
{
	ranges_add(ranks, rank_or_none(&program->place));
	for (size_t i = 0; i < program->places.count; i++)
		ranges_add(ranks, rank_or_none(&program->places.items[i]));
}

static void take_place(struct diff_run *run, const struct rank_place *place)
{
	if (!place->has_rank)
		return;
	ranges_add(&run->ranks, place->rank);
	run->size = max_u64(run->size, place->size);
}

static void take_program(struct diff_run *run, const struct origin *origin)
{
	const struct program *program = &origin->program;

	run->sorts |= SORT_PROGRAM;
	run->names_command |= program->command != NULL;
	run->counts_traffic |= program->command != NULL;
	take_place(run, &program->place);
	for (size_t i = 0; i < program->places.count; i++)
		take_place(run, &program->places.items[i]);
	if (program->hides_traffic || qp_in(origin)->forgotten.qps)
		ranks_of_program(&run->partial_traffic, program);
}

static void take_recording(const struct gathering *gathering, const struct origin *origin)
{
	const struct program *program = &origin->program;
	struct diff_run *run = gathering->run;

	if (origin_is_of_program(origin)) {
		take_program(run, origin);
	} else {
		run->sorts |= SORT_KERNEL;
		run->is_window |= !program->command;
	}
	run->seen |= origin->seen;
	run->length =
		max_u64(run->length, elapsed(origin->trace->first_time, origin->trace->last_time));
	if (loss_any(&origin->loss) || origin->trace->damage.count || program->has_untraced)
		ranks_of_program(&run->partial, program);
	if (program->command && !program->command_has_ended)
		ranks_of_program(&run->unfinished, program);
	gather_endings(gathering, origin);
	gather_host(gathering, origin);
	gather_qps(gathering, origin);
	gather_calls(gathering, origin);
}

void diff_take(struct diff *diff, enum diff_side side, const char *name, const struct job *job)
{
	struct diff_run *run = &diff->runs[side];
	const struct gathering gathering = { diff, side, run };

	*run = (struct diff_run){ .name = name,
				  .files = job->origins.count,
				  .result = job->verdict.result,
				  .doubt = job->verdict.doubt,
				  .processes = job->verdict.processes };
	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];

		if (origin->trace->is_unreadable)
			ranges_add(&run->partial, NO_RANK);
		else if (origin->trace->is_log)
			run->sorts |= SORT_LOG;
		else
			take_recording(&gathering, origin);
	}
	ranges_add_all(&run->missing, &job->overview.missing);
	if (!run->size)
		run->size = ranges_count(&run->ranks) + ranges_count(&run->missing);
	gather_findings(&gathering, job);
	gather_transports(&gathering);
	gather_sampled_ports(&gathering, job);
	gather_totals(&gathering, job);
	map_free(&run->loci.by_stack, NULL);
}
