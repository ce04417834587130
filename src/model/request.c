#include "model/request.h"

#include "base/units.h"
#include "model/analysis.h"
#include "model/completion.h"
#include "model/request_keys.h"

/* Past this many, a request is judged at once, by what has been read so far. */
enum { MAX_WAITING = 8192 };

/* Less than this between a send and the peer's receive may be the time on the wire. */
static const uint64_t SURE_OF_NAK = 5 * NS_PER_MS;

static uint64_t peer_delay(const struct request *request)
{
	const struct endpoint *peer = request->endpoint ? endpoint_peer(request->endpoint) : NULL;

	return peer ? rnr_delay_of_code(peer->setup.rnr_timer_code) : 0;
}

static void tell_rnr_model(struct origin *origin, const struct request *request, uint64_t start,
			   uint64_t waited, enum qp_outcome outcome)
{
	rnr_inferred_wait(
		origin,
		&(struct inferred_wait){
			.family = request->fact.family,
			.object = request_object(request),
			.evidence = &request->evidence,
			.start = start,
			.waited = waited,
			.delay = peer_delay(request),
			.outcome = outcome,
			.retries =
				request->endpoint ? (int)request->endpoint->setup.rnr_retries : -1,
			.from_counters_alone = outcome != QP_EXHAUSTED && !request->peer_was_empty,
		});
}

/* A completion that is merely polled late is no stall, so only time known to be spent counts. */
static bool measure_stall(struct origin *origin, struct request *request)
{
	const struct request_fact *fact = &request->fact;
	struct endpoint *endpoint = request->endpoint;

	if (!endpoint || !endpoint->setup.reliable || !fact->posted ||
	    !fact->operation->takes_receive || elapsed(fact->posted, request->time) < SURE_OF_NAK)
		return false;

	const struct endpoint *peer = endpoint_peer(endpoint);
	const struct drought *drought =
		peer && !origins_skew(origin, peer->origin) ? endpoint_last_drought(peer) : NULL;
	uint64_t start = max_u64(fact->posted, endpoint->stalled_until),
		 end = min_u64(fact->pending_until, request->time);

	if (drought) {
		uint64_t first_nak = max_u64(start, max_u64(drought->start, peer->ready_at)),
			 delay = max_u64(peer_delay(request), 1);
		uint64_t empty = elapsed(first_nak, drought->end);

		/* A send from before the queue ran dry may be the one that took the last receive.
		 */
		bool came_too_late = fact->posted >= drought->start ||
				     end >= drought->start + SURE_OF_NAK || fact->rnr_naks > 0;

		request->peer_was_empty =
			(empty >= SURE_OF_NAK && came_too_late) ||
			(empty && fact->rnr_naks > 0 && end > start + SURE_OF_NAK);
		if (request->peer_was_empty) {
			start = first_nak;
			end = max_u64(end, min_u64(start + (empty + delay - 1) / delay * delay,
						   request->time));
			evidence_append(&request->evidence, &drought->evidence);
		}
	}
	if (!request->peer_was_empty && (fact->rnr_naks <= 0 || elapsed(start, end) < SURE_OF_NAK))
		return false;
	request->stall_start = start;
	request->stall = elapsed(start, end);
	endpoint->stalled_until = request->time;
	return true;
}

static void judge_stall(struct origin *origin, const struct request *request)
{
	bool completed =
		request->fact.reason == REQUEST_SLOW || request->fact.reason == REQUEST_DONE;
	struct object object = request_object(request);

	if (!origin->requests.has_nak_counter || origin->requests.naks_counted)
		tell_rnr_model(origin, request, request->stall_start, request->stall,
			       completed ? QP_RECOVERED : QP_CANCELLED);
	else if (request->stall >= origin->analysis->settings.rnr_stall)
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "no naks",
				       .time = request->time,
				       .object = &object,
				       .evidence = &request->evidence,
				       .advice =
					       "If it was neither long nor behind a long request, "
					       "post receives on the peer earlier." },
		      "%s on QP 0x%x was under way for %s while its peer had no receive posted. "
		      "The "
		      "port counted no RNR NAK, so it may not have arrived by then.",
		      request->fact.operation->name, request->fact.qpn,
		      show_duration(request->stall).text);
}

static void describe_path(struct buf *out, const struct qp_setup *setup)
{
	buf_addf(out, " The peer is QP 0x%x at ", setup->peer.qpn);
	if (setup->peer.gid)
		buf_addf(out, "GID %s", setup->peer.gid);
	else
		buf_addf(out, "LID %u", setup->peer.lid);
	buf_addf(out, ", through port %u of %s, with timeout %u (%s) and retry count %u.",
		 setup->port, setup->device, setup->timeout_code,
		 setup->timeout_code
			 ? show_duration(UINT64_C(4096) << setup->timeout_code % 32).text
			 : "none",
		 setup->retries);
}

static void describe_peer_end(struct buf *out, const struct origin *origin,
			      const struct request *request)
{
	const struct endpoint *peer = endpoint_peer(request->endpoint);
	uint64_t gone = peer && peer->destroyed_at
				? origin_time_for(origin, peer->origin, peer->destroyed_at)
				: UINT64_MAX;

	if (peer && gone < request->time &&
	    request->time - gone > origins_skew(origin, peer->origin))
		buf_addf(out, " The peer's QP had been destroyed %s before.",
			 show_duration(request->time - gone).text);
}

/* What is left to say when no key is at fault. Returns the advice, or NULL for the rule's own. */
static const char *describe_key(struct buf *out, struct origin *origin,
				const struct request *request, enum key_use use,
				enum key_verdict verdict, const struct owned *region)
{
	uint32_t key = use == KEY_LOCAL ? request->fact.lkey : request->fact.rkey;

	if (verdict == KEY_FINE) {
		buf_addf(out,
			 " Its key 0x%x, the range, the protection domain and the access flags are "
			 "all right, so the cause lies in the platform.",
			 key);
		if (region->use.memory == MEMORY_DEVICE || region->use.memory == MEMORY_DMA_BUF)
			return "This is GPU memory: check the peer-memory module, that ACS is off "
			       "on the PCIe switches between GPU and NIC, and the IOMMU's mode. "
			       "'rdmatrace doctor' shows the first and last.";
		return "Look in dmesg on the host that owns the memory for IOMMU or firmware "
		       "errors, and run 'rdmatrace doctor' there.";
	}
	if (verdict == KEY_UNKNOWN) {
		buf_addf(out,
			 " No region in the trace had key 0x%x then, which proves nothing: it may "
			 "be a wrong number, or a memory window's.",
			 key);
		return "Check how the key reaches this request: lkey against rkey, byte order, and "
		       "the order of the exchange.";
	}
	if (verdict == KEY_TOO_CLOSE)
		buf_addf(out,
			 " The peer's key 0x%x came or went within %s of it, which is too close "
			 "for two hosts' clocks to tell the order (see --clock-skew).",
			 key, show_duration(origin->analysis->settings.clock_skew).text);
	if (verdict == KEY_OUT_OF_SIGHT)
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "peer",
				       .time = request->time,
				       .object = &(struct object){ .has = HAS_QPN,
								   .qpn = request->fact.qpn,
								   .device = request->fact.device },
				       .advice = "Run the peer under 'rdmatrace run' too, and give "
						 "both files to 'rdmatrace report'." },
		      "Key 0x%x, which a request on QP 0x%x was refused for, could not be checked: "
		      "its owner is not in the trace, or events were lost.",
		      key, request->fact.qpn);
	return NULL;
}

/* Likewise, for a failure that is about no key. */
static const char *describe_request(struct buf *out, const struct request_fact *fact)
{
	if (fact->operation->is_receive &&
	    (fact->status == WC_LOCAL_LENGTH || fact->status == WC_LOCAL_QP_OPERATION)) {
		buf_addf(out, " It had room for %s byte%s.", show_count(fact->total_length).text,
			 plural(fact->total_length));
		return "Compare that with the length that the peer sent.";
	}
	if (fact->operation->takes_receive &&
	    (fact->status == WC_REMOTE_OPERATION || fact->status == WC_REMOTE_INVALID))
		return "The peer's receive may be too short or have a wrong key. Its own "
		       "completion "
		       "says which, once the peer polls it.";
	if (!fact->posted)
		buf_adds(out, " The tracer could not tell which request this was; give each a "
			      "wr_id of its own.");
	return NULL;
}

static void judge_failure(struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	bool remote = fact->status == WC_REMOTE_ACCESS || fact->status == WC_REMOTE_INVALID;
	enum key_use use = remote ? KEY_REMOTE : KEY_LOCAL;
	enum key_verdict verdict = KEY_NOT_USED;
	const struct owned *region = NULL;
	struct evidence evidence = { 0 };
	struct buf more = { 0 };

	if (!fact->posted && request->endpoint && request->endpoint->key_at_fault)
		return;
	if (request->endpoint)
		request->endpoint->failed = true;
	if (fact->status == WC_RNR_RETRY_EXCEEDED) {
		tell_rnr_model(origin, request, fact->posted ? fact->posted : request->time,
			       fact->posted ? elapsed(fact->posted, fact->pending_until) : 0,
			       QP_EXHAUSTED);
		return;
	}
	if (remote || fact->status == WC_LOCAL_PROTECTION || fact->status == WC_LOCAL_LENGTH ||
	    fact->status == WC_LOCAL_QP_OPERATION)
		verdict = request_check_key(origin, request, use, &region);
	if (verdict == KEY_FAULTY)
		return;

	bool is_about_keys = fact->posted && (fact->status == WC_REMOTE_ACCESS ||
					      fact->status == WC_LOCAL_PROTECTION);
	const char *advice = is_about_keys
				     ? describe_key(&more, origin, request, use, verdict, region)
				     : describe_request(&more, fact);
	struct object object = request_object(request);

	if (is_about_keys && verdict != KEY_NOT_USED) {
		object.has |= HAS_KEY;
		object.key = remote ? fact->rkey : fact->lkey;
		object.made_at =
			region && verdict != KEY_UNKNOWN ? region->use.life.object.made_at : NULL;
	}
	if (fact->status == WC_RETRY_EXCEEDED && request->endpoint) {
		describe_path(&more, &request->endpoint->setup);
		describe_peer_end(&more, origin, request);
		evidence_append(&evidence, &request->endpoint->evidence);
		advice = "Check that the peer is alive with its QP in RTR or RTS, that both ends "
			 "chose the right GID index and MTU, and the link's error counters.";
	}
	evidence_append(&evidence, &request->evidence);
	completion_failed(origin, &(struct completion_fact){ .work = fact->operation->name,
							     .status = fact->status,
							     .vendor_code = fact->vendor_code,
							     .object = object,
							     .time = request->time,
							     .evidence = &evidence,
							     .more = buf_string(&more),
							     .advice = advice });
	evidence_free(&evidence);
	buf_free(&more);
}

/* A dump shows all that a recording's processes hold, unless it is for the death of one. */
static bool peer_is_starved(const struct origin *origin, const struct request *request)
{
	const struct endpoint *peer = request->endpoint ? endpoint_peer(request->endpoint) : NULL;

	if (!peer || peer->origin != origin || !request->fact.operation->takes_receive ||
	    peer->setup.shared_queue || (peer->destroyed_at && peer->destroyed_at < request->time))
		return false;
	return (peer->setup.process == request->fact.process ||
		request->endpoint->destroyed_at != request->time) &&
	       elapsed(peer->receives_dumped_at, request->time) > NS_PER_S;
}

/* At a dump, or when the program gave it up. */
static void report_outstanding(struct origin *origin, const struct request *request)
{
	bool abandoned = request->fact.reason == REQUEST_ABANDONED;
	struct shown age = show_duration(elapsed(request->fact.posted, request->time));
	struct object object = request_object(request);
	const char *cause = abandoned ? "abandoned" : "send";
	struct buf text = { 0 };

	if (abandoned)
		buf_addf(&text, "given up %s after its post, with no completion.", age.text);
	else
		buf_addf(&text,
			 "posted %s before the dump, and no completion for it had been polled.",
			 age.text);
	if (!abandoned && peer_is_starved(origin, request)) {
		cause = "starved";
		buf_adds(&text,
			 " Its peer has no receive posted, so it may be waiting after RNR NAKs.");
	} else if (request->endpoint) {
		describe_peer_end(&text, origin, request);
	}
	claim(origin,
	      &(struct claim){ .rule = RULE_REQUEST_OUTSTANDING,
			       .cause = cause,
			       .time = request->time,
			       .object = &object,
			       .evidence = &request->evidence },
	      "%s on QP 0x%x was %s", request->fact.operation->name, request->fact.qpn,
	      buf_string(&text));
	buf_free(&text);
}

static void judge_flush(struct origin *origin, const struct request *request)
{
	struct object object = request_object(request);

	if (request->endpoint->failed || request->endpoint->stopped_at)
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "flush",
			       .time = request->time,
			       .object = &object,
			       .evidence = &request->evidence,
			       .advice = "Unless the connection was being closed, check the lkeys "
					 "of its sends: Soft-RoCE answers a wrong one with a "
					 "flush. ibv_get_async_event may give the reason." },
	      "%s on QP 0x%x was flushed, though the program had not stopped the QP and no "
	      "completion says why it failed.",
	      request->fact.operation->name, request->fact.qpn);
}

static void judge_suspect(struct origin *origin, const struct request *request)
{
	const struct owned *region;

	if (request->endpoint && !request->endpoint->key_at_fault)
		request_check_key(origin, request, KEY_REMOTE, &region);
}

/* The peer says why in its own completion. Soft-RoCE fails the receive of a refused write too. */
static bool may_be_effect(const struct request *request)
{
	return request->fact.reason == REQUEST_FAILED && !request->stall &&
	       ((request->fact.status == WC_REMOTE_ACCESS && !request->fact.posted) ||
		request->fact.status == WC_FLUSH || request->fact.status == WC_REMOTE_OPERATION ||
		request->fact.status == WC_REMOTE_INVALID ||
		request->fact.status == WC_RETRY_EXCEEDED ||
		request->fact.status == WC_LOCAL_ACCESS);
}

static void judge(struct origin *origin, const struct request *request)
{
	if (request->stall)
		judge_stall(origin, request);
	else if (request->fact.reason == REQUEST_SUSPECT)
		judge_suspect(origin, request);
	else if (request->fact.reason == REQUEST_ABANDONED ||
		 request->fact.reason == REQUEST_OUTSTANDING)
		report_outstanding(origin, request);
	else if (request->fact.reason == REQUEST_FAILED && request->fact.status == WC_FLUSH)
		judge_flush(origin, request);
	else if (request->fact.reason == REQUEST_FAILED)
		judge_failure(origin, request);
}

/* The tracer has seen the hole even if the trace has lost it. */
static void report_unmapped(struct origin *origin, const struct request *request)
{
	struct object object = request_object(request);

	if (request_check_unmapped(origin, request, KEY_LOCAL) ||
	    request_check_unmapped(origin, request, KEY_REMOTE))
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_USE_AFTER_UNMAP,
			       .cause = "unplaced",
			       .object = &object,
			       .evidence = &request->evidence },
	      "%s on QP 0x%x used a key (lkey 0x%x, rkey 0x%x) whose memory had been unmapped. The "
	      "unmap itself is not in the trace.",
	      request->fact.operation->name, request->fact.qpn, request->fact.lkey,
	      request->fact.rkey);
}

/* Only the first of each QP in a dump, which is its oldest. */
static bool is_news_in_dump(const struct request *request)
{
	struct endpoint *endpoint = request->endpoint;

	if (!endpoint)
		return !request->fact.operation->is_receive;
	if (request->fact.operation->is_receive) {
		endpoint->receives_dumped_at = request->time;
		return false;
	}

	bool first = !endpoint->sends_dumped_at ||
		     elapsed(endpoint->sends_dumped_at, request->time) > NS_PER_S;

	endpoint->sends_dumped_at = request->time;
	return first;
}

static void keep_for_verdict(struct origin *origin, const struct request *request)
{
	struct endpoint *peer = request->endpoint ? endpoint_peer(request->endpoint) : NULL;

	if (request->endpoint)
		request->endpoint->kept = true;
	owned_keep(&origin->owned, request->fact.device, KEY_LOCAL, request->fact.lkey);
	if (peer) {
		peer->kept = true;
		owned_keep(&peer->origin->owned, peer->setup.device, KEY_REMOTE,
			   request->fact.rkey);
	}
	*vector_push(&origin->requests.waiting) = *request;
}

/* Soft-RoCE flushes the very send whose local key it refused. True if a verdict is still due. */
static bool check_flush(struct origin *origin, struct request *request)
{
	const struct endpoint *endpoint = request->endpoint;
	const struct owned *region;

	if (request->fact.operation->is_receive || (endpoint && endpoint->key_at_fault) ||
	    request_check_key(origin, request, KEY_LOCAL, &region) == KEY_FAULTY ||
	    request->fact.reason == REQUEST_SUSPECT)
		return false;
	return measure_stall(origin, request) ||
	       (endpoint && !endpoint->stopped_at && request->fact.posted);
}

void request_seen(struct origin *origin, const struct event *event, const struct request_fact *fact)
{
	static const char *const meanings[] = {
		"a request fails",	"a request completes late",
		"a request uses it",	"a request is outstanding",
		"a request completes",	"a request that may be the one that fails",
		"a request is given up"
	};
	struct request request = { .fact = *fact,
				   .time = origin->now,
				   .endpoint = endpoint_find(&origin->endpoints, fact->device,
							     fact->qpn) };
	bool needs_verdict = false;

	evidence_add(&request.evidence, event, meanings[fact->reason]);
	origin->requests.has_nak_counter |= fact->reason == REQUEST_SLOW && fact->rnr_naks >= 0;
	origin->requests.naks_counted |= fact->rnr_naks > 0;
	if (fact->reason == REQUEST_FAILED || fact->reason == REQUEST_SUSPECT) {
		needs_verdict = fact->status == WC_FLUSH ? check_flush(origin, &request)
							 : fact->status != WC_SUCCESS;
	} else if (fact->reason == REQUEST_ABANDONED) {
		measure_stall(origin, &request);
		needs_verdict = true;
	} else if (fact->reason == REQUEST_UNMAPPED) {
		report_unmapped(origin, &request);
	} else if (fact->reason == REQUEST_OUTSTANDING) {
		needs_verdict = is_news_in_dump(&request);
	} else {
		if (fact->reason == REQUEST_DONE)
			request_check_unmapped(origin, &request, KEY_REMOTE);
		needs_verdict = measure_stall(origin, &request);
	}
	if (needs_verdict && origin->requests.waiting.count < MAX_WAITING) {
		keep_for_verdict(origin, &request);
		return;
	}
	if (needs_verdict)
		judge(origin, &request);
	evidence_free(&request.evidence);
}

void request_device_error(struct origin *origin, const struct event *event,
			  const struct object *object, const char *what)
{
	if (origin->requests.errors.count == MAX_WAITING)
		return;

	struct device_error *error = vector_push(&origin->requests.errors);

	*error = (struct device_error){
		.what = what,
		.object = *object,
		.time = origin->now,
		.endpoint = object->has & HAS_QPN
				    ? endpoint_find(&origin->endpoints, object->device, object->qpn)
				    : NULL
	};
	evidence_add(&error->evidence, event, "the device reports an error");
	if (error->endpoint)
		error->endpoint->kept = true;
}

void request_judge_causes(struct origin *origin)
{
	for (size_t i = 0; i < origin->requests.waiting.count; i++)
		if (!may_be_effect(&origin->requests.waiting.items[i]))
			judge(origin, &origin->requests.waiting.items[i]);
}

static bool peer_has_failed(const struct endpoint *endpoint)
{
	const struct endpoint *peer = endpoint ? endpoint_peer(endpoint) : NULL;

	return peer && peer->failed;
}

void request_judge_effects(struct origin *origin)
{
	for (size_t i = 0; i < origin->requests.waiting.count; i++) {
		const struct request *request = &origin->requests.waiting.items[i];

		if (may_be_effect(request) && !peer_has_failed(request->endpoint))
			judge(origin, request);
	}
}

void request_judge_device_errors(struct origin *origin)
{
	for (size_t i = 0; i < origin->requests.errors.count; i++) {
		const struct device_error *error = &origin->requests.errors.items[i];

		if (!peer_has_failed(error->endpoint) &&
		    !(error->endpoint && error->endpoint->failed))
			claim(origin,
			      &(struct claim){ .rule = RULE_DEVICE_ERROR,
					       .cause = error->what,
					       .time = error->time,
					       .object = &error->object,
					       .evidence = &error->evidence },
			      "%s reports that %s.", error->object.device, error->what);
	}
}

void request_free(struct request_model *model)
{
	for (size_t i = 0; i < model->waiting.count; i++)
		evidence_free(&model->waiting.items[i].evidence);
	for (size_t i = 0; i < model->errors.count; i++)
		evidence_free(&model->errors.items[i].evidence);
	free(model->waiting.items);
	free(model->errors.items);
}
