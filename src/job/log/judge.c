#include "job/log/judge.h"

#include "base/units.h"
#include "job/log/advice.h"
#include "job/log/describe.h"

enum { MOST_CASES = 200, REPEATS_QUOTED = 3 };

struct judge {
	struct log_cases cases;
	struct findings *findings;
	size_t of_recordings; /* how many of the findings are */
	const struct incident *first_cause;
};

static struct object object_of(const struct log_cases *cases, const struct incident *incident)
{
	const struct log_fact *fact = &incident->fact;
	bool is_local = fact->of[LOG_STATUS] == WC_LOCAL_PROTECTION || !log_has(fact, LOG_RKEY);
	enum log_field key = is_local ? LOG_LKEY : LOG_RKEY;
	enum log_field address = is_local ? LOG_BUFFER : LOG_REMOTE_BUFFER;

	return (struct object){
		.has = (log_has(fact, key) ? HAS_KEY : 0U) |
		       (log_has(fact, address) ? HAS_ADDR : 0U) |
		       (log_has(fact, LOG_LENGTH) ? HAS_LEN : 0U) |
		       (log_has(fact, LOG_QPN) ? HAS_QPN : 0U) |
		       (log_has(fact, LOG_PID) ? HAS_PID : 0U) |
		       (log_has(fact, LOG_RANK) ? HAS_RANK : 0U),
		.key = log_u32(fact, key),
		.addr = fact->of[address],
		.len = fact->of[LOG_LENGTH],
		.qpn = log_u32(fact, LOG_QPN),
		.pid = (int32_t)log_u32(fact, LOG_PID),
		.rank = log_u32(fact, LOG_RANK),
		.device = log_text(fact, fact->kind == LOG_OUTAGE ? LOG_CLIENT : LOG_DEVICE),
		.peer = log_peer_name(cases, fact),
		.host = log_text(fact, LOG_HOST),
		.call = log_text(fact, LOG_CALL),
		.trace = incident->origin->trace,
	};
}

static struct finding *add_finding(struct judge *judge, const struct incident *lead, enum rule rule,
				   enum level level)
{
	struct finding *finding = vector_push(&judge->findings->list);

	*finding = (struct finding){ .rule = rule,
				     .level = level ? level : rule_texts[rule].level,
				     .count = 1,
				     .time = lead->time,
				     .line = lead->line,
				     .place_in_logs = judge->findings->list.count,
				     .outage = lead->duration,
				     .trace = lead->origin->trace,
				     .object_count = 1,
				     .objects = { object_of(&judge->cases, lead) } };
	evidence_append(&finding->evidence, &lead->evidence);
	return finding;
}

static enum rule rule_of(const struct incident *incident)
{
	const struct log_fact *fact = &incident->fact;

	if (fact->kind == LOG_OUTAGE)
		return RULE_CONNECTION_LOST;
	if (fact->kind == LOG_REFUSAL)
		return log_is_registration(fact) ? RULE_REGISTRATION_FAILED : RULE_OPERATION_FAILED;
	if (fact->kind == LOG_ASYNC)
		return fact->of[LOG_ASYNC_TYPE] == ASYNC_CQ_ERR ? RULE_CQ_OVERRUN
								: RULE_DEVICE_ERROR;
	return incident_has_status(incident, WC_RNR_RETRY_EXCEEDED) ? RULE_RNR_EXHAUSTED
								    : RULE_COMPLETION_ERROR;
}

static bool is_on_host(const struct object *object, const char *host)
{
	const char *own = object->trace ? object->trace->host : NULL;
	size_t length = host ? strlen(host) : 0;

	return !own || !host ||
	       (!strncmp(own, host, length) && (!own[length] || own[length] == '.'));
}

static bool is_about(const struct finding *finding, const struct object *object,
		     const struct log_fact *fact)
{
	bool has_qp = object->has & HAS_QPN;

	if (fact->kind == LOG_REFUSAL)
		return object->has & HAS_PID && (uint64_t)object->pid == fact->of[LOG_PID] &&
		       is_on_host(object, log_text(fact, LOG_HOST)) &&
		       (log_is_registration(fact)
				? finding->rule == RULE_REGISTRATION_FAILED
				: object->call && !strcmp(object->call, log_text(fact, LOG_CALL)));
	if (finding->rule == RULE_PROCESS_DIED)
		return has_qp && object->qpn && object->qpn == fact->of[LOG_PEER_QPN];
	/* A key's finding is on the host of its region. */
	return has_qp && object->qpn && object->qpn == fact->of[LOG_QPN] &&
	       (object->has & HAS_KEY || is_on_host(object, log_text(fact, LOG_HOST)));
}

/* The rule of a recording's error about the same failure, or NULL. */
static const char *explanation_of(const struct judge *judge, const struct log_fact *fact)
{
	for (size_t i = 0; i < judge->of_recordings; i++) {
		const struct finding *finding = &judge->findings->list.items[i];

		for (size_t k = 0; finding->level == LEVEL_ERROR && k < finding->object_count; k++)
			if (is_about(finding, &finding->objects[k], fact))
				return rule_texts[finding->rule].name;
	}
	return NULL;
}

static void add_members(const struct judge *judge, struct finding *finding,
			const struct log_case *own)
{
	finding->count = own->count;
	for (size_t i = 0; i < own->members.count; i++) {
		const struct incident *member = own->members.items[i];

		if (log_has(&member->fact, LOG_RANK))
			ranges_add(&finding->ranks, log_u32(&member->fact, LOG_RANK));
		if (member == own->lead || finding->object_count == FINDING_MAX_OBJECTS)
			continue;
		if (finding->object_count < REPEATS_QUOTED)
			evidence_append(&finding->evidence, &member->evidence);
		finding->objects[finding->object_count++] = object_of(&judge->cases, member);
	}
	if (own->first_refusal)
		evidence_append(&finding->evidence, &own->first_refusal->evidence);
	if (own->first_async)
		evidence_append(&finding->evidence, &own->first_async->evidence);
	if (own->first_later_timeout)
		evidence_append(&finding->evidence, &own->first_later_timeout->evidence);
}

static void name_first_cause(struct buf *out, struct judge *judge, const struct incident *lead)
{
	const struct log_cases *cases = &judge->cases;
	bool takes_flushes = !judge->first_cause && cases->flushes;

	buf_adds(out, judge->first_cause ? " This is a separate failure, which starts at "
					 : " The first cause is at ");
	log_name_line(out, lead);
	if (takes_flushes && cases->first_flush->origin == lead->origin &&
	    cases->first_flush->line < lead->line)
		buf_adds(out, ", though a flush is printed before it");
	buf_addc(out, '.');
	if (takes_flushes && cases->flushes == 1)
		buf_adds(out, " The 1 flush (status 5) is only an after-effect.");
	else if (takes_flushes)
		buf_addf(out, " The %s flushes (status 5) are only after-effects.",
			 show_count(cases->flushes).text);
	if (!judge->first_cause)
		judge->first_cause = lead;
}

static void report_case(struct judge *judge, const struct log_case *own)
{
	const struct incident *lead = own->lead;
	const char *explanation = explanation_of(judge, &lead->fact);
	bool is_flow_control = incident_has_status(lead, WC_RNR_RETRY_EXCEEDED) &&
			       log_nic(&judge->cases, &lead->fact) == NIC_EFA;
	struct finding *finding =
		add_finding(judge, lead, is_flow_control ? RULE_COMPLETION_ERROR : rule_of(lead),
			    explanation || is_flow_control ? LEVEL_NOTE
			    : incident_is_port_error(lead) ? LEVEL_WARNING
							   : 0);
	struct buf message = { 0 };

	add_members(judge, finding, own);
	log_describe(&message, &judge->cases, own);
	if (explanation)
		buf_addf(&message, " A recording's %s finding is about the same failure.",
			 explanation);
	else if (is_flow_control)
		buf_adds(&message, " On EFA this is flow control: the QP goes on.");
	if (finding->level == LEVEL_ERROR || explanation)
		name_first_cause(&message, judge, lead);
	finding->message = buf_string(&message);
	finding->advice = explanation ? xstrdup("Start with that finding.") : log_advice(own);
}

/* Takes the message over. */
static void add_note(struct judge *judge, const struct incident *lead, struct buf *message,
		     const char *advice)
{
	struct finding *note = add_finding(judge, lead, RULE_NOT_VISIBLE, LEVEL_NOTE);

	note->message = buf_string(message);
	note->advice = log_advice_to_record(advice, lead->fact.is_kernels);
}

static void note_flushes(struct judge *judge)
{
	const struct incident *first = judge->cases.first_flush;
	const char *peer = log_peer_name(&judge->cases, &first->fact);
	struct buf message = { 0 };

	buf_addf(&message,
		 "The log has %s flush%s (status 5), but not the failure that came first. A QP "
		 "flushes its requests after an error at either end, or when it is closed.",
		 show_count(judge->cases.flushes).text, judge->cases.flushes == 1 ? "" : "es");
	if (peer)
		buf_addf(&message, " The first names the peer %s.", peer);
	log_describe_vendor_code(&message, &judge->cases, &first->fact);
	add_note(judge, first, &message,
		 "Give the logs of all the other ranks and hosts too, as the cause is often in a "
		 "peer's.");
}

static void note_complaints(struct judge *judge)
{
	uint64_t count = judge->cases.complaints;
	struct buf message = { 0 };

	buf_addf(&message, "The log has %s warning%s that rdmatrace does not decode.",
		 show_count(count).text, count == 1 ? " or error" : "s or errors");
	if (judge->first_cause)
		buf_adds(&message, " The first is printed before the failures above, and may or "
				   "may not bear on them.");
	add_note(judge, judge->cases.first_complaint, &message,
		 "Read that line, as the cause may lie outside RDMA.");
}

static void note_more_cases(struct judge *judge)
{
	struct buf message = { 0 };

	buf_addf(&message, "Only the first %d of the log's %s separate failures are listed.",
		 MOST_CASES, show_count(judge->cases.list.count).text);
	add_note(judge, judge->cases.list.items[MOST_CASES]->lead, &message,
		 "'rdmatrace print' shows every RDMA line of the log.");
}

static void note_no_failure(struct judge *judge, struct origin *origin)
{
	struct buf message = { 0 };

	buf_adds(&message, "A hang, or a failure that nobody printed, leaves no line in a log. Of "
			   "the failures that rdmatrace knows, this log has none.");
	add_note(judge, &(struct incident){ .origin = origin }, &message,
		 "NCCL prints its failures only with NCCL_DEBUG=WARN or INFO.");
}

static bool has_recorded_error(const struct judge *judge)
{
	for (size_t i = 0; i < judge->of_recordings; i++)
		if (judge->findings->list.items[i].level == LEVEL_ERROR)
			return true;
	return false;
}

void logs_add_findings(struct origin *const *origins, size_t count, struct findings *findings)
{
	struct judge judge = { .findings = findings, .of_recordings = findings->list.count };
	const struct log_cases *cases = &judge.cases;
	struct origin *first_log = NULL;
	bool has_recording = false;

	for (size_t i = count; i--;) {
		first_log = origins[i]->trace->is_log ? origins[i] : first_log;
		has_recording |= !origins[i]->trace->is_log && !origins[i]->trace->is_unreadable;
	}
	if (!first_log)
		return;
	log_cases_build(&judge.cases, origins, count);
	for (size_t i = 0; i < min_u64(cases->list.count, MOST_CASES); i++)
		report_case(&judge, cases->list.items[i]);
	if (cases->list.count > MOST_CASES)
		note_more_cases(&judge);
	if (cases->flushes && !judge.first_cause && !has_recorded_error(&judge))
		note_flushes(&judge);
	if (cases->complaints &&
	    (!judge.first_cause ||
	     log_comes_before(cases, cases->first_complaint, judge.first_cause)))
		note_complaints(&judge);
	if (!has_recording && findings->list.count == judge.of_recordings)
		note_no_failure(&judge, first_log);
	log_cases_free(&judge.cases);
}
