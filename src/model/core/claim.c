#include "model/core/claim.h"

#include "base/units.h"
#include "model/core/origin.h"

/* Bounds on what one recording keeps, however many faults it has. */
enum { MAX_OCCURRENCES = 1024, MAX_FOLDS = 200 };

struct detail {
	char *message;
	char *advice;
	struct object object;
	struct evidence evidence;
};

struct occurrence {
	uint64_t time; /* the last, where several are counted together */
	uint64_t count;
	bool provisional;
	struct absence absence;
	struct detail *detail; /* only the first few have one */
};

/* The claims that fold into one finding. */
struct charge {
	enum rule rule;
	enum level level;
	bool is_overflow; /* it takes the folds that are past the bound */
	VECTOR(struct occurrence) occurrences;
};

static struct charge *find_charge(struct claims *claims, const struct claim *claim)
{
	enum level level = claim->level ? claim->level : rule_texts[claim->rule].level;
	uint64_t cause = hash_bytes(claim->cause, strlen(claim->cause)) ^ (claim->rule * 4 + level);
	uint64_t fold = claim->fold;

	if (claims->charges.count >= MAX_FOLDS && !map_get(&claims->by_cause, cause, fold))
		fold = UINT64_MAX;

	struct charge *charge = map_get(&claims->by_cause, cause, fold);

	if (!charge) {
		charge = xcalloc(1, sizeof(*charge));
		charge->rule = claim->rule;
		charge->level = level;
		charge->is_overflow = fold != claim->fold;
		map_put(&claims->by_cause, cause, fold, charge);
		*vector_push(&claims->charges) = charge;
	}
	return charge;
}

static bool same_needs(const struct occurrence *a, const struct occurrence *b)
{
	return a->provisional == b->provisional && a->absence.needs.all == b->absence.needs.all &&
	       a->absence.needs.any == b->absence.needs.any;
}

/* Occurrences with other needs may stand where these fall, so each kind gets its own details. */
static bool wants_detail(const struct charge *charge, const struct occurrence *new)
{
	unsigned alike = 0;

	for (size_t i = 0; i < charge->occurrences.count && alike < FINDING_MAX_OBJECTS; i++)
		alike += charge->occurrences.items[i].detail &&
			 same_needs(&charge->occurrences.items[i], new);
	return alike < FINDING_MAX_OBJECTS;
}

/* Counts neighbours together. A gap that reaches one of a pair then withdraws both. */
static void coarsen(struct charge *charge)
{
	struct occurrence *all = charge->occurrences.items;
	size_t kept = 1;

	for (size_t i = 1; i < charge->occurrences.count; i++) {
		struct occurrence *before = &all[kept - 1];

		if (i % 2 || all[i].detail || before->detail) {
			all[kept++] = all[i];
			continue;
		}
		before->time = all[i].time;
		before->count += all[i].count;
		before->provisional |= all[i].provisional;
		before->absence.since = min_u64(before->absence.since, all[i].absence.since);
		before->absence.needs.all |= all[i].absence.needs.all;
		if (!before->absence.needs.any)
			before->absence.needs.any = all[i].absence.needs.any;
	}
	charge->occurrences.count = kept;
}

static struct detail *detail_new(const struct origin *origin, const struct claim *claim,
				 struct buf *message)
{
	struct detail *detail = xcalloc(1, sizeof(*detail));

	detail->message = buf_string(message);
	detail->advice = xstrdup(claim->advice ? claim->advice : rule_texts[claim->rule].advice);
	if (claim->object)
		detail->object = *claim->object;
	if (!detail->object.trace)
		detail->object.trace = origin->trace;
	if (claim->evidence)
		evidence_append(&detail->evidence, claim->evidence);
	if (claim->event)
		evidence_add(&detail->evidence, claim->event, "");
	return detail;
}

static void detail_free(struct detail *detail)
{
	if (!detail)
		return;
	free(detail->message);
	free(detail->advice);
	evidence_free(&detail->evidence);
	free(detail);
}

void claim(struct origin *origin, const struct claim *claim, const char *format, ...)
{
	struct occurrence new = { .time = claim->time ? claim->time : origin->now,
				  .count = max_u64(claim->count, 1),
				  .provisional = claim->absence };

	if (claim->absence) {
		if (!loss_none_since(&origin->loss, claim->absence->since))
			return;
		new.absence = *claim->absence;
	}

	struct charge *charge = find_charge(&origin->claims, claim);

	if (claim->amends) {
		if (charge->is_overflow || !charge->occurrences.count)
			return;
		new.time = charge->occurrences.items[--charge->occurrences.count].time;
		detail_free(charge->occurrences.items[charge->occurrences.count].detail);
	}
	if (wants_detail(charge, &new)) {
		struct buf message = { 0 };
		va_list args;

		va_start(args, format);
		buf_addv(&message, format, args);
		va_end(args);
		new.detail = detail_new(origin, claim, &message);
	}
	if (charge->occurrences.count >= MAX_OCCURRENCES)
		coarsen(charge);
	*vector_push(&charge->occurrences) = new;
	origin->analysis->claims_made++;
}

static void withdraw(struct claims *claims, const int32_t *witness, uint64_t start)
{
	for (size_t c = 0; c < claims->charges.count; c++) {
		struct charge *charge = claims->charges.items[c];
		size_t kept = 0;

		for (size_t i = 0; i < charge->occurrences.count; i++) {
			struct occurrence *it = &charge->occurrences.items[i];
			bool reached = witness ? it->absence.has_witness &&
							 it->absence.witness_cpu == *witness &&
							 it->absence.witness_time >= start
					       : it->time >= start;

			if (it->provisional && reached)
				detail_free(it->detail);
			else
				charge->occurrences.items[kept++] = *it;
		}
		charge->occurrences.count = kept;
	}
}

void claims_withdraw_since(struct claims *claims, uint64_t start)
{
	withdraw(claims, NULL, start);
}

void claims_withdraw_witness(struct claims *claims, int32_t cpu, uint64_t last_time)
{
	withdraw(claims, &cpu, last_time);
}

static void add_occurrence(struct finding *finding, const struct occurrence *occurrence)
{
	const struct detail *detail = occurrence->detail;

	finding->count += occurrence->count;
	if (!detail || finding->object_count == FINDING_MAX_OBJECTS)
		return;
	finding->objects[finding->object_count++] = detail->object;
	if (finding->message)
		return;
	finding->time = occurrence->time;
	finding->message = xstrdup(detail->message);
	finding->advice = xstrdup(detail->advice);
	evidence_append(&finding->evidence, &detail->evidence);
}

static void settle_charge(const struct origin *origin, const struct charge *charge,
			  struct findings *findings)
{
	struct finding finding = { .rule = charge->rule, .level = charge->level };
	const char *lacking = NULL;
	uint64_t unchecked = 0;

	for (size_t i = 0; i < charge->occurrences.count; i++) {
		const struct occurrence *it = &charge->occurrences.items[i];

		if (it->provisional &&
		    loss_suspected_in(&origin->loss,
				      (struct stretch){ it->absence.since, it->time }))
			continue;
		if (needs_met(it->absence.needs, origin->seen)) {
			add_occurrence(&finding, it);
		} else {
			unchecked += it->count;
			lacking = needs_lacking(it->absence.needs, origin->seen);
		}
	}
	if (finding.message)
		*vector_push(&findings->list) = finding;
	if (unchecked) {
		struct buf message = { 0 };

		buf_addf(&message,
			 "%s could not be checked in %s case%s: the trace shows no %s, so that "
			 "event may not have been recorded.",
			 rule_texts[charge->rule].name, show_count(unchecked).text,
			 plural(unchecked), lacking);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  origin->analysis->recording_advice);
	}
}

void claims_settle(const struct origin *origin, struct findings *findings)
{
	for (size_t i = 0; i < origin->claims.charges.count; i++)
		settle_charge(origin, origin->claims.charges.items[i], findings);
}

void claims_free(struct claims *claims)
{
	for (size_t c = 0; c < claims->charges.count; c++) {
		struct charge *charge = claims->charges.items[c];

		for (size_t i = 0; i < charge->occurrences.count; i++)
			detail_free(charge->occurrences.items[i].detail);
		free(charge->occurrences.items);
		free(charge);
	}
	free(claims->charges.items);
	map_free(&claims->by_cause, NULL);
}

void findings_add_note(struct findings *findings, const struct origin *origin, enum rule rule,
		       struct buf *message, const char *advice)
{
	*vector_push(&findings->list) = (struct finding){
		.rule = rule,
		.level = LEVEL_NOTE,
		.count = 1,
		.time = origin->now,
		.message = buf_string(message),
		.advice = xstrdup(advice ? advice : rule_texts[rule].advice),
		.object_count = 1,
		.objects = { { .trace = origin->trace } },
	};
}

static void finding_free(struct finding *finding)
{
	free(finding->message);
	free(finding->advice);
	evidence_free(&finding->evidence);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->rule != b->rule)
		return a->rule < b->rule ? -1 : 1;
	return strcmp(a->message, b->message);
}

void findings_arrange(struct findings *findings, uint64_t ignored)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->list.count; i++) {
		struct finding *finding = &findings->list.items[i];

		if (ignored >> finding->rule & 1) {
			finding_free(finding);
			continue;
		}
		findings->at_level[finding->level]++;
		findings->list.items[kept++] = *finding;
	}
	findings->list.count = kept;
	if (kept)
		qsort(findings->list.items, kept, sizeof(struct finding), compare_findings);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->list.count; i++)
		finding_free(&findings->list.items[i]);
	free(findings->list.items);
	*findings = (struct findings){ 0 };
}
