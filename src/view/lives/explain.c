#include "view/lives/explain.h"

#include "base/units.h"
#include "view/lives/story.h"
#include "view/report/report.h"
#include "view/text.h"

static bool covers(const struct object *object, uint64_t start, uint64_t address)
{
	return object->has & HAS_ADDR && (address - start < object->len || address == start);
}

/* Beside a key, an address is to be translated, and selects nothing. */
static bool fits(const struct object *question, const struct object *object, struct aliases aliases)
{
	unsigned asked = question->has;
	uint32_t key_mask = aliases.key_may_lag ? ~0xffU : ~0U;
	bool is_alias = aliases.has_key && aliases.key == question->key;

	if (asked & HAS_KEY && !is_alias &&
	    (!(object->has & HAS_KEY) || (object->key ^ question->key) & key_mask))
		return false;
	if (asked & HAS_MR &&
	    (!(object->has & (HAS_MR | HAS_MR_POINTER)) || object->mr != question->mr))
		return false;
	if (asked & HAS_QPN && (!(object->has & HAS_QPN) || object->qpn != question->qpn))
		return false;
	if (asked & HAS_XID && (!(object->has & HAS_XID) || object->xid != question->xid))
		return false;
	return !(asked & HAS_ADDR) || asked & HAS_KEY ||
	       covers(object, object->addr, question->addr) ||
	       (aliases.address && covers(object, aliases.address, question->addr));
}

void explanation_take(struct explanation *explanation, const struct life *life)
{
	if (!life->kind->phases || !fits(&explanation->question, &life->object, life_aliases(life)))
		return;
	explanation->found++;
	for_each_model(id)
		if (models[id]->life == life->kind &&
		    ++explanation->found_of_kind[id] > explanation->limit)
			return;

	struct output story = output_in_memory(&explanation->style);

	story_tell(&story, life);
	if (explanation->question.has & HAS_ADDR)
		story_locate(&story, life, explanation->question.addr);
	*vector_push(&explanation->told) =
		(struct told_life){ life->object.trace, life->start_time, buf_string(&story.buf) };
	*vector_push(&explanation->objects) = life->object;
}

static int compare_starts(const void *left, const void *right)
{
	const struct told_life *a = left, *b = right;
	uint64_t first = job_time(a->trace, a->start_time),
		 second = job_time(b->trace, b->start_time);

	return first < second ? -1 : first > second;
}

static bool concerns(const struct explanation *explanation, const struct finding *finding)
{
	for (size_t i = 0; i < finding->object_count; i++) {
		const struct object *object = &finding->objects[i];

		if (fits(&explanation->question, object, (struct aliases){ 0 }))
			return true;
		for (size_t k = 0; object->has & HAS_KEY && k < explanation->objects.count; k++) {
			const struct object *told = &explanation->objects.items[k];

			if (told->has & HAS_KEY && told->key == object->key &&
			    told->addr == object->addr)
				return true;
		}
	}
	return false;
}

static bool write_entries(const struct explanation *explanation, struct output *out,
			  const struct ranking *ranking, const void *totals)
{
	struct cell cells[MAX_COLUMNS];
	struct buf text = { 0 };

	for (size_t i = 0; i < ranking->count(totals); i++) {
		const struct object *object = ranking->entry(totals, i, cells);

		if (!fits(&explanation->question, object, (struct aliases){ 0 }))
			continue;
		text.length = 0;
		object_describe(&text, object);
		buf_adds(&text, ", ");
		ranking->describe(totals, i, &text);
		text_put(out, STYLE_BOLD, "%s", buf_string(&text));
		text_newline(out);
	}

	bool any = text.length;

	buf_free(&text);
	return any;
}

bool explanation_write(struct explanation *explanation, struct output *out, const struct job *job)
{
	bool any = false;

	for_each_model(id)
		for_each_figure(figure, id)
			if (figure->ranking &&
			    figure->ranking->explained_by & explanation->question.has)
				any |= write_entries(explanation, out, figure->ranking,
						     job->analysis.totals[id]);
	if (explanation->told.count)
		qsort(explanation->told.items, explanation->told.count, sizeof(struct told_life),
		      compare_starts);
	for (size_t i = 0; i < explanation->told.count; i++) {
		if (any)
			text_newline(out);
		buf_adds(&out->buf, explanation->told.items[i].story);
		any = true;
	}
	if (explanation->found > explanation->told.count) {
		text_newline(out);
		text_put(out, STYLE_PLAIN, "And %s more; --limit shows them.",
			 show_count(explanation->found - explanation->told.count).text);
		text_newline(out);
	}
	for (size_t i = 0; i < job->findings.list.count; i++) {
		const struct finding *finding = &job->findings.list.items[i];

		if (concerns(explanation, finding) || (any && finding->rule == RULE_EVENTS_LOST)) {
			report_finding(out, job, finding);
			any = true;
		}
	}
	return any;
}

void explanation_free(struct explanation *explanation)
{
	for (size_t i = 0; i < explanation->told.count; i++)
		free(explanation->told.items[i].story);
	free(explanation->told.items);
	free(explanation->objects.items);
}
