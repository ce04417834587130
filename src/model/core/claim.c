#include "model/core/claim.h"

#include "base/units.h"
#include "model/core/origin.h"

/* Bounds on what one recording keeps, however many faults it has. */
enum { MAX_OCCURRENCES = 1024, MAX_FOLDS = 200 };

struct detail {
	char *message;
	char *advice;
	uint64_t outage;
	struct object object;
	struct evidence evidence;
};

struct occurrence {
	uint64_t time; /* the last, where several are counted together */
	struct stretch period;
	uint64_t count;
	int32_t pid;  /* of a leftover; else 0 */
	int32_t rank; /* -1 for none */
	bool provisional;
	bool lasts;
	struct absence absence;
	struct detail *detail; /* only the first few have one */
};

/* The claims that fold into one finding. */
struct fold {
	enum rule rule;
	enum level level;
	struct fold_key key;
	bool is_overflow; /* it takes the folds that are past the bound */
	VECTOR(struct occurrence) occurrences;
	struct ranges more_ranks;
};

static struct fold *find_fold(struct claims *claims, const struct claim *claim)
{
	enum level level = claim->level ? claim->level : rule_texts[claim->rule].level;
	struct fold_key key = {
		(hash_text(claim->cause) * 31 + hash_text(claim->advice)) ^
			(claim->rule * 4 + level),
		claim->blame,
		.is_job_wide = claim->is_job_wide,
	};

	if (claims->folds.count >= MAX_FOLDS && !map_get(&claims->by_cause, key.cause, key.blame))
		key = (struct fold_key){ .cause = key.cause, .blame = UINT64_MAX };

	struct fold *fold = map_get(&claims->by_cause, key.cause, key.blame);

	if (!fold) {
		fold = xcalloc(1, sizeof(*fold));
		fold->rule = claim->rule;
		fold->level = level;
		fold->key = key;
		fold->is_overflow = key.blame != claim->blame;
		map_put(&claims->by_cause, key.cause, key.blame, fold);
		*vector_push(&claims->folds) = fold;
	}
	return fold;
}

static bool same_needs(const struct occurrence *a, const struct occurrence *b)
{
	return a->provisional == b->provisional && a->absence.needs.all == b->absence.needs.all &&
	       a->absence.needs.any == b->absence.needs.any;
}

/* Occurrences with other needs may stand where these fall, so each kind gets its own details. */
static bool wants_detail(const struct fold *fold, const struct occurrence *new)
{
	unsigned alike = 0;

	for (size_t i = 0; i < fold->occurrences.count && alike < FINDING_MAX_OBJECTS; i++)
		alike += fold->occurrences.items[i].detail &&
			 same_needs(&fold->occurrences.items[i], new);
	return alike < FINDING_MAX_OBJECTS;
}

/* A verdict that was put off may be about an earlier time than those given since. */
static bool comes_first(const struct fold *fold, const struct claim *claim)
{
	return claim->time && !claim->amends && fold->occurrences.count &&
	       claim->time < fold->occurrences.items[0].time;
}

/* Counts neighbours together. A gap that reaches one of a pair then withdraws both. */
static void coarsen(struct fold *fold)
{
	struct occurrence *all = fold->occurrences.items;
	size_t kept = 1;

	for (size_t i = 1; i < fold->occurrences.count; i++) {
		struct occurrence *before = &all[kept - 1];

		if (i % 2 || all[i].detail || before->detail) {
			all[kept++] = all[i];
			continue;
		}
		if (all[i].rank >= 0)
			ranges_add(&fold->more_ranks, (uint32_t)all[i].rank);
		before->time = all[i].time;
		before->count += all[i].count;
		before->lasts |= all[i].lasts;
		before->provisional |= all[i].provisional;
		before->absence.since = min_u64(before->absence.since, all[i].absence.since);
		before->absence.needs.all |= all[i].absence.needs.all;
		if (!before->absence.needs.any)
			before->absence.needs.any = all[i].absence.needs.any;
	}
	fold->occurrences.count = kept;
}

static bool is_about_own_process(const struct origin *origin, const struct object *object)
{
	return object && object->has & HAS_PID &&
	       (!object->trace || object->trace == origin->trace);
}

static struct object object_of(const struct origin *origin, const struct claim *claim)
{
	struct object object = claim->object ? *claim->object : (struct object){ 0 };

	if (!object.trace)
		object.trace = origin->trace;
	if (object.trace == origin->trace && !(object.has & HAS_RANK))
		object_set_rank(&object, pid_place(origin, object.has & HAS_PID ? object.pid : 0));
	return object;
}

/* So that the job names no second cause for what follows. */
static void mark_fault(struct origin *origin, const struct claim *claim, enum level level,
		       uint64_t time)
{
	bool stalls = claim->rule == RULE_HANG || claim->rule == RULE_CQ_OVERRUN ||
		      claim->rule == RULE_REQUESTS_DISCARDED;

	if (claim->rule == RULE_PROCESS_DIED || level > (stalls ? LEVEL_WARNING : LEVEL_ERROR))
		return;

	struct process *process = is_about_own_process(origin, claim->object)
					  ? process_find(origin, claim->object->pid)
					  : NULL;
	struct stretch *faulted = process ? &process->faulted : &origin->faulted;

	*faulted = (struct stretch){ faulted->end ? min_u64(faulted->start, time) : time,
				     max_u64(faulted->end, time) };
}

static struct detail *detail_new(const struct origin *origin, const struct claim *claim,
				 struct buf *message)
{
	struct detail *detail = xcalloc(1, sizeof(*detail));

	detail->message = buf_string(message);
	detail->advice = xstrdup(claim->advice ? claim->advice : rule_texts[claim->rule].advice);
	detail->outage = claim->outage;
	detail->object = object_of(origin, claim);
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
	const struct object object = object_of(origin, claim);
	struct occurrence new = { .pid = claim->is_leftover && is_about_own_process(origin, &object)
						 ? object.pid
						 : 0,
				  .rank = object.has & HAS_RANK ? (int32_t)object.rank : -1,
				  .time = claim->time ? claim->time : origin->now,
				  .count = max_u64(claim->count, 1),
				  .lasts = claim->lasts,
				  .provisional = claim->absence };

	if (claim->absence) {
		if (!loss_none_since(&origin->loss, claim->absence->since))
			return;
		new.absence = *claim->absence;
	}

	struct fold *fold = find_fold(&origin->claims, claim);

	mark_fault(origin, claim, fold->level, new.time);
	if (claim->ranks)
		ranges_add_all(&fold->more_ranks, claim->ranks);
	if (claim->amends) {
		if (fold->is_overflow || !fold->occurrences.count)
			return;
		new.time = fold->occurrences.items[--fold->occurrences.count].time;
		detail_free(fold->occurrences.items[fold->occurrences.count].detail);
	}
	new.period = claim->period.end ? claim->period : (struct stretch){ new.time, new.time };

	bool has_room = wants_detail(fold, &new), is_first = comes_first(fold, claim);

	if (has_room || is_first) {
		struct buf message = { 0 };
		va_list args;

		va_start(args, format);
		buf_addv(&message, format, args);
		va_end(args);
		new.detail = detail_new(origin, claim, &message);
	}
	if (is_first) {
		struct occurrence displaced = fold->occurrences.items[0];

		fold->occurrences.items[0] = new;
		new = displaced;
	}
	if (is_first && !has_room) {
		detail_free(new.detail);
		new.detail = NULL;
	}
	if (fold->occurrences.count >= MAX_OCCURRENCES)
		coarsen(fold);
	*vector_push(&fold->occurrences) = new;
	origin->analysis->claims_made++;
}

static void withdraw(struct claims *claims, const int32_t *witness, uint64_t start)
{
	for (size_t c = 0; c < claims->folds.count; c++) {
		struct fold *fold = claims->folds.items[c];
		size_t kept = 0;

		for (size_t i = 0; i < fold->occurrences.count; i++) {
			struct occurrence *it = &fold->occurrences.items[i];
			bool reached = witness ? it->absence.has_witness &&
							 it->absence.witness_cpu == *witness &&
							 it->absence.witness_time >= start
					       : it->time >= start;

			if (it->provisional && reached)
				detail_free(it->detail);
			else
				fold->occurrences.items[kept++] = *it;
		}
		fold->occurrences.count = kept;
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
	finding->lasts |= occurrence->lasts;
	finding_add_episode(finding, (struct episode){ finding->trace, occurrence->period });
	if (occurrence->rank >= 0)
		ranges_add(&finding->ranks, (uint32_t)occurrence->rank);
	if (!detail || finding->object_count == FINDING_MAX_OBJECTS)
		return;
	finding->objects[finding->object_count++] = detail->object;
	if (finding->message)
		return;
	finding->time = occurrence->time;
	finding->outage = detail->outage;
	finding->message = xstrdup(detail->message);
	finding->advice = xstrdup(detail->advice);
	evidence_append(&finding->evidence, &detail->evidence);
}

static void say_that_it_is_mixed(struct finding *finding)
{
	struct buf message = { 0 };

	buf_addf(&message,
		 "%s The recording has more than %d findings, so this one also counts others that "
		 "blame something else.",
		 finding->message, MAX_FOLDS);
	free(finding->message);
	finding->message = buf_string(&message);
}

static bool is_excused(const struct origin *origin, const struct occurrence *occurrence)
{
	const struct process *process =
		occurrence->pid ? process_find(origin, occurrence->pid) : NULL;

	return process && process->aftermath.excuses_leftovers;
}

static void settle_fold(const struct origin *origin, const struct fold *fold,
			struct findings *findings)
{
	struct finding finding = {
		.rule = fold->rule, .level = fold->level, .key = fold->key, .trace = origin->trace
	};
	const char *lacking = NULL;
	uint64_t unchecked = 0;

	for (size_t i = 0; i < fold->occurrences.count; i++) {
		const struct occurrence *it = &fold->occurrences.items[i];

		if (is_excused(origin, it))
			continue;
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
	if (finding.message && fold->is_overflow && finding.count > 1)
		say_that_it_is_mixed(&finding);
	ranges_add_all(&finding.ranks, &fold->more_ranks);
	if (finding.message)
		*vector_push(&findings->list) = finding;
	else
		finding_free(&finding);
	if (unchecked) {
		struct buf message = { 0 };

		buf_addf(&message,
			 "%s could not be checked in %s case%s: the trace shows no %s, so that "
			 "event may not have been recorded.",
			 rule_texts[fold->rule].name, show_count(unchecked).text, plural(unchecked),
			 lacking);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  origin->analysis->recording_advice);
	}
}

void claims_settle(const struct origin *origin, struct findings *findings)
{
	for (size_t i = 0; i < origin->claims.folds.count; i++)
		settle_fold(origin, origin->claims.folds.items[i], findings);
}

void claims_free(struct claims *claims)
{
	for (size_t c = 0; c < claims->folds.count; c++) {
		struct fold *fold = claims->folds.items[c];

		for (size_t i = 0; i < fold->occurrences.count; i++)
			detail_free(fold->occurrences.items[i].detail);
		free(fold->occurrences.items);
		ranges_free(&fold->more_ranks);
		free(fold);
	}
	free(claims->folds.items);
	map_free(&claims->by_cause, NULL);
}
