/* Samples of how a run went: its findings, and how its processes ended. */
#include "job/diff/gather.h"

/* The status or errno, as in "failed with RETRY_EXC_ERR (status 12)". A log has no more to go by.
 */
static struct span symptom_of(const char *message)
{
	static const char lead[] = "failed with ";
	const char *at = strstr(message, lead), *stop = strstr(message, ". ");

	if (!at || (stop && stop < at))
		return span_of("");
	at += strlen(lead);

	size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_2");

	return (struct span){ at, is_word(at[length]) ? 0 : length };
}

static void gather_finding(const struct gathering *gathering, const struct finding *finding)
{
	struct lexicon *lexicon = &gathering->diff->lexicon;
	const struct object *object = &finding->objects[0];
	struct span symptom = symptom_of(finding->message);
	size_t range_count = finding->ranks.list.count;
	struct buf name = { 0 };

	buf_addf(&name, "%s %s", level_name(finding->level), rule_texts[finding->rule].name);
	if (object->call && finding->rule == RULE_OPERATION_FAILED)
		buf_addf(&name, " in %s", object->call);
	if (symptom.length)
		buf_addf(&name, " with %.*s", (int)symptom.length, symptom.text);

	struct sample *sample = gather_sample(gathering, TOPIC_FINDING, buf_string(&name), NO_RANK,
					      object_stack(object));

	sample->count = max_u64(finding->count, 1);
	sample->finding.rule = finding->rule;
	sample->finding.level = finding->level;
	sample->finding.message = lexicon_text(lexicon, finding->message);
	sample->finding.range_count = range_count;
	sample->finding.ranks = range_count ? lexicon_copy(lexicon, finding->ranks.list.items,
							   range_count * sizeof(struct range))
					    : NULL;
	buf_free(&name);
}

/* Notes come and go with timing, and with how a run was recorded. */
void gather_findings(const struct gathering *gathering, const struct job *job)
{
	for (size_t i = 0; i < job->findings.list.count; i++)
		if (job->findings.list.items[i].level != LEVEL_NOTE)
			gather_finding(gathering, &job->findings.list.items[i]);
}

static void gather_ending(const struct gathering *gathering, const struct fate *fate,
			  const struct rank_place *place)
{
	struct setup setup = { 0 };
	struct buf how = { 0 };

	if (fate->how == PROCESS_REPLACED || (!fate->signal && fate->status < 0))
		return;
	fate_describe(&how, fate);
	setup_put_text(gathering, &setup, ATTRIBUTE_ENDING, buf_string(&how));
	gather_setup(gathering, "process", rank_or_none(place), NULL, &setup);
	buf_free(&how);
}

static void gather_process(const struct gathering *gathering, const struct process *process)
{
	const struct program *program = &process->origin->program;

	if (process->is_gone &&
	    !(program->command_has_ended && process->fate.pid == program->command_pid))
		gather_ending(gathering, &process->fate, process_place(process));
}

void gather_endings(const struct gathering *gathering, const struct origin *origin)
{
	const struct program *program = &origin->program;

	if (program->command_has_ended)
		gather_ending(gathering, &program->command_fate, &program->place);
	for (size_t i = 0; i < program->members.count; i++)
		gather_process(gathering, program->members.items[i]);
	for (size_t i = 0; i < program->failed.count; i++)
		if (!program->failed.items[i]->is_member)
			gather_process(gathering, program->failed.items[i]);
}
