#include "model/connection/outage.h"

#include "model/connection/connection.h"
#include "model/connection/display.h"
#include "model/connection/lost.h"
#include "model/connection/transport.h"
#include "model/connection/tries.h"

/* The connections of one client close, and come up, within this of each other. */
static const uint64_t TOGETHER = 2 * NS_PER_S;
/* An orderly close is answered, and a reset connects again, well within this. */
static const uint64_t AT_ONCE = 500 * NS_PER_MS;
/* The connection manager gives up on an unanswered disconnect sooner. */
static const uint64_t SUSPICION_LASTS = 120 * NS_PER_S;
/* The I/O that waited is sent again, and counted, within this. */
static const uint64_t AFTERMATH = 5 * NS_PER_S;

static void conclude(struct origin *origin, struct route *route)
{
	struct outage *outage = &route->outage;
	bool is_lost = outage->phase == OUTAGE_PROVEN;

	if (is_lost) {
		lost_report(origin, route, true);
		peer_row_of(origin, route)->down -= !outage->back_at && !origin->is_finished;
		peer_row_of(origin, route)->downtime += lost_duration(origin, route);
		route->past_outages[route->outages++ % PAST_OUTAGES] =
			(struct stretch){ outage->start,
					  outage->back_at ? outage->back_at : origin->now };
	}
	connections_retire(origin, &outage->closed_lives, is_lost);
	outage_free(outage);
	*outage = (struct outage){ 0 };
	list_init(&outage->closed_lives);
}

static void prove(struct origin *origin, struct route *route)
{
	struct peer_row *row = peer_row_of(origin, route);

	if (route->outage.phase == OUTAGE_PROVEN)
		return;
	route->outage.phase = OUTAGE_PROVEN;
	tries_forget_since(route, route->outage.noticed);
	row->losses++;
	row->down += !route->outage.back_at;
}

static void suspect(struct origin *origin, struct route *route)
{
	struct outage *outage = &route->outage;

	conclude(origin, route);
	outage->phase = OUTAGE_SUSPECTED;
	outage->start = outage->noticed = outage->last_closing = outage->last_sign = origin->now;
	outage_date_back(origin, route, route->silence.since);
}

void outage_date_back(const struct origin *origin, struct route *route, uint64_t since)
{
	if (since && since < route->outage.start && since >= route->silence.last_answer &&
	    loss_none_since(&origin->loss, since))
		route->outage.start = since;
}

static bool ran_out_of_retries(const struct origin *origin, const struct route *route,
			       uint64_t within)
{
	const struct outage *outage = &route->outage;
	const struct spell *spell = link_spell_in(
		origin, route->port, SPELL_LOSS,
		(struct stretch){ elapsed(within, outage->noticed), outage->noticed });

	return route->port.device && spell && spell_counted(spell, COUNTER_EXHAUSTED);
}

static bool server_has_lost(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	const struct protocol *protocol = route->protocol;
	uint64_t failed_at = transport_in(origin)->failure.time;

	if (outage->is_by_peer)
		return false;
	if (protocol == &nfs_protocol && failed_at && failed_at <= outage->noticed &&
	    outage->noticed - failed_at < TOGETHER)
		return true;
	/* A client that comes back had not meant to leave. */
	if (protocol && protocol->only_client_closes && !protocol->connects_on_demand &&
	    outage->is_by_host && outage->back_at)
		return true;
	return !outage->is_answered && elapsed(outage->noticed, origin->now) >= AT_ONCE &&
	       ran_out_of_retries(origin, route, TOGETHER);
}

static bool was_idle(const struct origin *origin, const struct route *route)
{
	uint64_t since = max_u64(route->silence.last_answer, origin->trace->first_time);

	return route->protocol && route->protocol->connects_on_demand &&
	       origin->seen & SEES_RPC_END && !route->silence.since &&
	       elapsed(since, route->outage.noticed) >= SUSPICION_LASTS;
}

static bool client_has_lost(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	uint64_t paused =
		elapsed(outage->last_closing, outage->first_try ? outage->first_try : origin->now);
	bool is_retried = outage->first_try && paused <= RELATED_WITHIN;
	bool is_settled = origin->is_finished || outage->first_try || paused >= AT_ONCE;

	if (outage->is_by_peer)
		return route->protocol && route->protocol->only_client_closes
			       ? !was_idle(origin, route)
			       : is_retried;
	if (outage->is_shut_down)
		return false;
	/* NVMe waits for its reconnect delay after an error, and not in a reset. */
	if (route->connecting && route->protocol == &nvme_protocol && !outage->is_asked &&
	    paused >= AT_ONCE)
		return true;
	if (!outage->is_answered && is_settled && outage->noticed - outage->start >= NS_PER_S)
		return true;
	if (!is_retried || outage->is_asked)
		return false;
	return ran_out_of_retries(origin, route, RELATED_WITHIN) ||
	       (!outage->is_answered && (outage->failed_tries || outage->has_slow_try));
}

static bool is_loss(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;

	if (route->has_client_here)
		return false;
	/* A healthy connection may be on its way up, or down, when a recording begins. */
	if (outage->is_earlier)
		return elapsed(outage->noticed, outage->back_at ? outage->back_at : origin->now) >=
			       NS_PER_S &&
		       (route->connecting || (!route->up && (route->stuck || outage->tries) &&
					      loss_none_since(&origin->loss, outage->noticed)));
	if (route->protocol && outage->closed < route->protocol->least_connections &&
	    !outage->io.waited)
		return false;
	if (outage->lost_device || lost_with_link(origin, route) ||
	    (outage->timed_out && !outage->is_asked))
		return true;
	if (!route->is_kernels)
		return false;
	return route_is_server(route) ? server_has_lost(origin, route)
				      : client_has_lost(origin, route);
}

void outage_weigh(struct origin *origin, struct route *route)
{
	if (route->outage.phase == OUTAGE_SUSPECTED && is_loss(origin, route))
		prove(origin, route);
}

static bool is_over(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	uint64_t quiet = elapsed(outage->last_sign, origin->now);

	if (outage->back_at)
		return elapsed(outage->back_at, origin->now) > AFTERMATH;
	if (outage->phase == OUTAGE_SUSPECTED)
		return quiet > SUSPICION_LASTS;
	/* Its return may be in a gap. */
	if (route->silence.last_answer > outage->last_sign &&
	    !loss_none_since(&origin->loss, outage->last_sign))
		return true;
	return !route->connecting && !route->stuck && quiet > GIVEN_UP_AFTER;
}

void outage_review(struct origin *origin, struct route *route)
{
	outage_weigh(origin, route);
	if (origin->is_finished && route->outage.phase == OUTAGE_SUSPECTED)
		lost_report_doubt(origin, route);
	if (route->outage.phase && (origin->is_finished || is_over(origin, route)))
		conclude(origin, route);
}

void outage_judge_open(struct origin *origin, struct route *route)
{
	if (route->outage.phase == OUTAGE_PROVEN)
		lost_report(origin, route, false);
}

bool outage_closing(struct origin *origin, struct route *route, const struct event *event)
{
	struct outage *outage = &route->outage;
	bool is_new = !outage->phase || outage->back_at ||
		      (outage->phase == OUTAGE_SUSPECTED && !outage->is_earlier &&
		       elapsed(outage->last_closing, origin->now) > TOGETHER);

	if (is_new) {
		/* A controller's queues may close seconds apart, if one is slow to drain. */
		bool goes_on = outage->phase == OUTAGE_SUSPECTED && !outage->is_asked &&
			       !outage->is_answered &&
			       elapsed(outage->last_closing, origin->now) <= RELATED_WITHIN;
		uint32_t closed = goes_on ? outage->closed : 0;

		suspect(origin, route);
		outage->closed = closed;
		evidence_add(&outage->evidence, event, "the first close");
	}
	outage->closed++;
	outage->last_closing = outage->last_sign = origin->now;
	return is_new;
}

void outage_found(struct origin *origin, struct route *route, const struct event *event)
{
	struct outage *outage = &route->outage;

	if (!outage->phase) {
		suspect(origin, route);
		outage->is_earlier = true;
		origin->rdma_events++; /* there is something to check, though no event may come */
	}
	if (outage->is_earlier && outage->noticed == origin->now)
		evidence_add(&outage->evidence, event, "it is not up");
}

void outage_told(struct origin *origin, struct route *route, const char *account,
		 const struct evidence *evidence)
{
	struct outage *outage = &route->outage;

	outage_review(origin, route);
	if (!outage->phase || outage->back_at ||
	    (outage->phase == OUTAGE_SUSPECTED && elapsed(outage->noticed, origin->now) > TOGETHER))
		suspect(origin, route);
	if (outage->account || outage->tries || (outage->is_by_peer && was_idle(origin, route)))
		return;
	outage->account = xstrdup(account);
	evidence_merge(&outage->evidence, evidence);
	prove(origin, route);
}

void outage_asked_for(struct route *route)
{
	if (route && route->outage.phase == OUTAGE_SUSPECTED)
		route->outage.is_asked = true;
	else if (route && outage_lasts(route))
		route->outage.was_given_up |= route->outage.tries > 0;
}

void outage_tried(struct origin *origin, struct route *route)
{
	struct outage *outage = &route->outage;

	if (!outage->phase || outage->back_at)
		return;
	outage->first_try = outage->tries++ ? outage->first_try : origin->now;
	outage->last_sign = origin->now;
	outage_weigh(origin, route);
}

bool outage_try_failed(struct origin *origin, struct route *route, const struct event *event,
		       struct refusal_reason reason)
{
	struct outage *outage = &route->outage;

	if (outage->back_at && elapsed(outage->back_at, origin->now) > TOGETHER)
		conclude(origin, route);
	if (!outage->phase)
		return false;
	/* Some of its connections had come up, but not all that the client needs. */
	if (outage->back_at && outage->phase == OUTAGE_PROVEN)
		peer_row_of(origin, route)->down++;
	outage->back_at = 0;
	if (!outage->failed_tries++ || memcmp(&outage->last_refusal, &reason, sizeof(reason)) != 0)
		evidence_add(&outage->evidence, event, "a try fails");
	outage->last_refusal = reason;
	outage->last_sign = origin->now;
	outage_weigh(origin, route);
	return outage->phase == OUTAGE_PROVEN;
}

void outage_established(struct origin *origin, struct route *route, const struct event *event,
			uint64_t try_took)
{
	struct outage *outage = &route->outage;

	route->silence.since = 0;
	if (!outage->phase || (outage->back_at && elapsed(outage->back_at, origin->now) > AT_ONCE))
		return;
	outage->has_slow_try |= try_took >= TOGETHER;
	outage_weigh(origin, route);
	if (!outage->back_at) {
		evidence_add(&outage->evidence, event, "it is back");
		if (outage->phase == OUTAGE_PROVEN)
			peer_row_of(origin, route)->down--;
	}
	outage->back_at = outage->last_sign = origin->now;
	outage_weigh(origin, route);
	if (outage->phase == OUTAGE_SUSPECTED)
		conclude(origin, route);
}

uint64_t outage_share(const struct route *route, struct stretch time)
{
	const struct outage *outage = &route->outage;
	uint64_t share = 0;

	for (size_t i = 0; i < PAST_OUTAGES; i++)
		share += stretch_overlap(route->past_outages[i], time);
	if (outage->phase == OUTAGE_PROVEN)
		share += stretch_overlap(
			(struct stretch){ outage->is_earlier ? 0 : outage->start,
					  outage->back_at ? outage->back_at : UINT64_MAX },
			time);
	return share;
}

void outage_free(struct outage *outage)
{
	connections_free(&outage->closed_lives);
	evidence_free(&outage->evidence);
	evidence_free(&outage->io.evidence);
	free(outage->account);
}
