#include "model/core/finding.h"

void findings_add_note(struct findings *findings, const struct trace *trace, uint64_t time,
		       enum rule rule, struct buf *message, const char *advice)
{
	*vector_push(&findings->list) = (struct finding){
		.rule = rule,
		.level = LEVEL_NOTE,
		.count = 1,
		.time = time,
		.trace = trace,
		.message = buf_string(message),
		.advice = xstrdup(advice ? advice : rule_texts[rule].advice),
		.object_count = 1,
		.objects = { { .trace = trace } },
	};
}

void finding_free(struct finding *finding)
{
	free(finding->message);
	free(finding->advice);
	evidence_free(&finding->evidence);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->list.count; i++)
		finding_free(&findings->list.items[i]);
	free(findings->list.items);
	*findings = (struct findings){ 0 };
}
