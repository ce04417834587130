#include "model/connection/transport.h"

#include <ctype.h>
#include <stdio.h>

#include "base/units.h"
#include "model/connection/outage.h"

/* A disconnect follows its cause, and draining follows a disconnect, well within this. */
static const uint64_t SAME_INCIDENT = 5 * NS_PER_S;

static bool is_recent(const struct origin *origin, uint64_t time)
{
	return time && elapsed(time, origin->now) < SAME_INCIDENT;
}

static bool note_trouble(struct origin *origin, struct trouble *trouble, const struct event *event,
			 const char *meaning)
{
	if (is_recent(origin, trouble->time))
		return false;
	trouble->time = origin->now;
	evidence_clear(&trouble->evidence);
	evidence_add(&trouble->evidence, event, meaning);
	return true;
}

void transport_failing(struct origin *origin, const struct event *event, const char *what,
		       const char *how)
{
	struct trouble *failure = &transport_in(origin)->failure;

	if (note_trouble(origin, failure, event, "the first failure"))
		snprintf(failure->words, sizeof(failure->words), "%c%s, with %s", tolower(what[0]),
			 what + 1, how);
}

void transport_flushed(struct origin *origin, const struct event *event, bool of_call)
{
	if (is_recent(origin, transport_in(origin)->last_disconnect))
		return;
	note_trouble(origin, &transport_in(origin)->flush, event, "the first flush");
	if (of_call)
		transport_in(origin)->call_flushed_at = origin->now;
}

bool transport_is_down(const struct origin *origin)
{
	const struct transport_state *model = transport_in(origin);

	return is_recent(origin, model->failure.time) || is_recent(origin, model->flush.time) ||
	       is_recent(origin, model->last_disconnect);
}

static void name_suspect(const struct origin *origin, char words[SUSPECT_SIZE],
			 struct evidence *evidence)
{
	const struct transport_state *model = transport_in(origin);
	/* What was withdrawn after the first flush is an effect. */
	struct stretch when = { elapsed(SAME_INCIDENT - 1, origin->now),
				is_recent(origin, model->flush.time) ? model->flush.time
								     : UINT64_MAX };
	uint64_t withdrawn_at;
	const struct life *given_up = model->client->gave_up(origin, when, &withdrawn_at);

	if (!given_up)
		return;
	evidence_append(evidence, &given_up->evidence);
	snprintf(words, SUSPECT_SIZE,
		 " A call was given up %s earlier, and key 0x%x withdrawn: a server that then uses "
		 "the key breaks the connection.",
		 show_duration(elapsed(withdrawn_at, origin->now)).text, given_up->object.key);
}

static void begin_doubt(struct origin *origin, const char *peer)
{
	struct transport_state *model = transport_in(origin);
	struct doubt *doubt = &model->doubt;

	doubt->peer = peer;
	doubt->time = origin->now;
	doubt->suspect[0] = '\0';
	evidence_clear(&doubt->evidence);
	name_suspect(origin, doubt->suspect, &doubt->evidence);
	evidence_append(&doubt->evidence, &model->flush.evidence);
	evidence_append(&doubt->evidence, &model->closing);
}

static void report_doubt(struct origin *origin)
{
	struct doubt *doubt = &transport_in(origin)->doubt;

	if (!doubt->peer)
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "unexplained close",
			       .blame = (uintptr_t)doubt->peer,
			       .time = doubt->time,
			       .object = &(struct object){ .peer = doubt->peer },
			       .evidence = &doubt->evidence,
			       .advice = "Record with 'rdmatrace record', which adds the RPC "
					 "layer's reason where the kernel traces it." },
	      "The trace does not show why the connection to %s was closed. Work was flushed "
	      "first, as it is when a connection is lost, and at times in an unmount or an idle "
	      "timeout.%s",
	      doubt->peer, doubt->suspect);
	doubt->peer = NULL;
}

static struct route *route_to(struct origin *origin, const char *peer)
{
	const struct address address = address_of_text(span_of(peer));
	struct route *route = route_guess(origin, &nfs_protocol, &address);

	if (route)
		route->title = peer;
	return route;
}

/* `evidence` is what showed the loss; the trouble before it is put in front. */
static void report_lost(struct origin *origin, const char *peer, const char *how,
			const struct evidence *evidence)
{
	struct transport_state *model = transport_in(origin);
	bool failed = is_recent(origin, model->failure.time);
	struct route *route = peer ? route_to(origin, peer) : NULL;
	struct evidence all = { 0 };
	struct buf account = { 0 };
	char suspect[SUSPECT_SIZE] = "";

	if (!failed)
		name_suspect(origin, suspect, &all);
	if (failed)
		evidence_append(&all, &model->failure.evidence);
	if (is_recent(origin, model->flush.time))
		evidence_append(&all, &model->flush.evidence);
	evidence_append(&all, evidence);
	buf_addf(&account, "%s. %s%s.%s", how,
		 failed ? "The first failure that was not a flush was "
			: "The trace shows no failure before it, other than flushes",
		 failed ? model->failure.words : "", suspect);
	if (route)
		outage_told(origin, route, buf_string(&account), &all);
	else
		claim(origin,
		      &(struct claim){
			      .rule = RULE_CONNECTION_LOST, .cause = "lost", .evidence = &all },
		      "The connection to a peer that the trace does not name was lost%s",
		      buf_string(&account));
	buf_free(&account);
	evidence_free(&all);
	model->failure.time = model->flush.time = model->call_flushed_at = 0;
	model->closing_peer = model->doubt.peer = NULL;
	map_put(&model->peers_down, (uintptr_t)peer, 0, model);
}

/* The connection manager's own events say more, and have come already. */
static void stand_in_for_manager(struct origin *origin, struct route *route,
				 const struct transport_fact *fact)
{
	route_review(origin, route);
	outage_tried(origin, route);
	if (fact->error >= 0)
		outage_established(origin, route, fact->event, 0);
	else
		outage_try_failed(origin, route, fact->event,
				  (struct refusal_reason){ .by = BY_ERRNO, .status = fact->error });
}

void transport_attempted(struct origin *origin, const struct transport_fact *fact)
{
	struct transport_state *model = transport_in(origin);
	struct route *route = route_to(origin, fact->peer);
	bool sees_manager = origin->seen & SEES_CM;

	if (route && !sees_manager)
		stand_in_for_manager(origin, route, fact);
	if (fact->error >= 0) {
		map_remove(&model->peers_down, (uintptr_t)fact->peer, 0);
		map_remove(&model->attempts_failed, (uintptr_t)fact->peer, 0);
		return;
	}
	map_put(&model->attempts_failed, (uintptr_t)fact->peer, 0, model);
	if (!map_put(&model->peers_down, (uintptr_t)fact->peer, 0, model) && !sees_manager)
		claim(origin,
		      &(struct claim){ .rule = RULE_CONNECTION_LOST,
				       .cause = "refused",
				       .blame = (uintptr_t)fact->peer,
				       .object = &(struct object){ .peer = fact->peer },
				       .event = fact->event,
				       .advice = "Check that the server listens for RDMA on that "
						 "port, and that the link is up." },
		      "No connection to %s could be made: %s.", fact->peer,
		      show_errno(fact->error).text);
}

void transport_closed(struct origin *origin, const struct transport_fact *fact)
{
	struct transport_state *model = transport_in(origin);
	uint64_t *began = map_get(&model->teardowns, (uint32_t)fact->event->pid, 0);
	char how[64] = "";

	report_doubt(origin);
	if (!began) {
		began = xmalloc(sizeof(*began));
		map_put(&model->teardowns, (uint32_t)fact->event->pid, 0, began);
		origin_check_limit(origin, LIMIT_THREADS, model->teardowns.count);
	}
	*began = model->last_disconnect = origin->now;
	origin->seen |= SEES_DISCONNECT;
	model->closing_peer = NULL;
	/* Each failed attempt to connect is cleaned up with a disconnect of its own. */
	if (map_remove(&model->attempts_failed, (uintptr_t)fact->peer, 0))
		return;
	model->closing_peer = fact->peer;
	evidence_clear(&model->closing);
	evidence_add(&model->closing, fact->event, "disconnected");
	/*
	 * The kernel logs a disconnect after it has begun, so its own flushes can come first, and
	 * so can the peer's answer.
	 */
	if (fact->reason == CLOSE_ORDERLY) {
		outage_asked_for(route_to(origin, fact->peer));
		return;
	}
	if (fact->error < 0)
		snprintf(how, sizeof(how), " with %s", show_errno(fact->error).text);

	bool flushed = is_recent(origin, model->flush.time);

	if (fact->error < 0 || is_recent(origin, model->failure.time) ||
	    is_recent(origin, model->call_flushed_at) || (flushed && fact->reason == CLOSE_FORCED))
		report_lost(origin, fact->peer, how, &model->closing);
	else if (flushed)
		begin_doubt(origin, fact->peer);
}

void transport_cut_off(struct origin *origin, const struct life *use)
{
	struct transport_state *model = transport_in(origin);
	char how[96];

	/* The call may have ended inside a gap, and the unmap be that of an idle region. */
	if (!model->closing_peer || !loss_none_since(&origin->loss, use->start_time))
		return;
	snprintf(how, sizeof(how),
		 ": it was closed with calls in flight, one of them with key 0x%x",
		 use->object.key);
	report_lost(origin, model->closing_peer, how, &model->closing);
}

bool transport_torn_down_by(const struct origin *origin, int32_t pid, uint64_t since)
{
	if (likely(transport_in(origin)->last_disconnect < since))
		return false;

	const uint64_t *began = map_get(&transport_in(origin)->teardowns, (uint32_t)pid, 0);

	return began && *began >= since;
}

static void transport_finish(struct origin *origin)
{
	struct transport_state *model = transport_in(origin);

	report_doubt(origin);
	/* Flushes alone may be the tail of an unmount that began before the trace. */
	if (!model->flush.time || origin->seen & SEES_DISCONNECT ||
	    !model->client->has_calls_in_flight(origin))
		return;

	uint64_t end = origin->now;

	origin->now = model->flush.time;
	report_lost(origin, NULL, ": work was flushed with calls in flight",
		    &(struct evidence){ 0 });
	origin->now = end;
}

static void transport_free(struct origin *origin)
{
	struct transport_state *model = transport_in(origin);

	map_free(&model->teardowns, free);
	map_free(&model->peers_down, NULL);
	map_free(&model->attempts_failed, NULL);
	evidence_free(&model->failure.evidence);
	evidence_free(&model->flush.evidence);
	evidence_free(&model->doubt.evidence);
	evidence_free(&model->closing);
}

const struct model transport_model = {
	.state_size = sizeof(struct transport_state),
	.finish = transport_finish,
	.release = transport_free,
};
