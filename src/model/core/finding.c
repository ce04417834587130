#include "model/core/finding.h"

#include "model/core/origin.h"

/* What is left of a note on any recording, once its name and its figures are taken out. */
static uint64_t gist_of(const char *message, const char *name)
{
	const char *named = *name ? strstr(message, name) : NULL;
	uint64_t gist = 1;

	for (const char *at = message; *at; at++) {
		if (at == named)
			at += strlen(name) - 1;
		else if (!is_digit(*at) && !strchr(",.s", *at))
			gist = gist * 31 + (uint8_t)*at;
	}
	return gist;
}

struct finding *findings_add_note(struct findings *findings, const struct origin *origin,
				  enum rule rule, struct buf *message, const char *advice)
{
	struct finding *note = vector_push(&findings->list);

	*note = (struct finding){
		.rule = rule,
		.level = LEVEL_NOTE,
		.count = 1,
		.key = { .cause = gist_of(buf_string(message), origin->trace->name),
			 .is_of_input = true },
		.time = origin->now,
		.trace = origin->trace,
		.message = buf_string(message),
		.advice = xstrdup(advice ? advice : rule_texts[rule].advice),
		.object_count = 1,
		.objects = { { .trace = origin->trace } },
	};
	object_set_rank(&note->objects[0], &origin->program.place);
	if (origin->program.place.has_rank)
		ranges_add(&note->ranks, origin->program.place.rank);
	return note;
}

void finding_add_episode(struct finding *finding, struct episode episode)
{
	if (finding->episodes.count < FINDING_MAX_EPISODES) {
		*vector_push(&finding->episodes) = episode;
		return;
	}

	struct episode *last = &finding->episodes.items[FINDING_MAX_EPISODES - 1];

	if (job_time(episode.trace, episode.time.start) > job_time(last->trace, last->time.start))
		*last = episode;
}

void finding_free(struct finding *finding)
{
	free(finding->episodes.items);
	free(finding->message);
	free(finding->advice);
	ranges_free(&finding->ranks);
	evidence_free(&finding->evidence);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->list.count; i++)
		finding_free(&findings->list.items[i]);
	free(findings->list.items);
	*findings = (struct findings){ 0 };
}
