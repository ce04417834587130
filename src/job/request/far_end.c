#include "job/request/far_end.h"

#include "base/units.h"
#include "job/request/death.h"
#include "model/completion/completion.h"
#include "model/core/origin.h"

/* How late an older recording, or a recorder that was held up, may have dated a death. */
static const uint64_t STAMPED_WITHIN = 10 * NS_PER_S;

/* From an empty poll to the next, in a program that keeps polling. */
static const uint64_t POLLED_WITHIN = 100 * NS_PER_MS;

/*
 * Whether a peer that was there at `time` cannot be the cause. A time-out needs all its tries
 * unanswered, so it is enough to have lived through half of them; likewise through half of the wait
 * for a request that never completed.
 */
static bool outlived(const struct request *request, uint64_t time)
{
	const struct qp_setup *setup = &request->qp->setup;
	uint64_t tries = request->fact.status == WC_RETRY_EXCEEDED
				 ? qp_timeout(setup) * qp_retries(setup)
			 : request->fact.reason != REQUEST_FAILED
				 ? elapsed(request->fact.posted, request->time)
				 : 0;
	uint64_t halfway = max_u64(request->fact.posted, elapsed(tries / 2, request->time));

	return time > their_time(request->peer.clock, halfway) + request->peer.clock.skew;
}

enum order { DIED_BEFORE, DIED_ABOUT_THEN, DIED_LATER };

static enum order order_of_death(const struct request *request, const struct qp *peer)
{
	const struct fate *fate = peer->ended_with;
	uint64_t failed = their_time(request->peer.clock, request->time);
	uint64_t skew = request->peer.clock.skew;
	uint64_t alive =
		fate->alive_until ? fate->alive_until : elapsed(STAMPED_WITHIN, fate->dead_by);

	if (outlived(request, alive))
		return DIED_LATER;
	if (fate->dead_by + skew <= failed)
		return DIED_BEFORE;
	/* One that exits of itself is dated exactly, or may well be answering this failure. */
	return fate->how == PROCESS_KILLED || skew ? DIED_ABOUT_THEN : DIED_LATER;
}

/* A living peer sends these too, so it must have been dying by when the answer can have come. */
static bool may_have_answered(const struct request *request, const struct qp *peer)
{
	const struct request_fact *fact = &request->fact;
	uint64_t pending =
		max_u64(fact->posted ? fact->posted : request->time, fact->pending_until);

	return peer->ended_with->dead_by > their_time(request->peer.clock, pending) + POLLED_WITHIN;
}

uint64_t request_peer_identity(const struct request *request)
{
	const struct qp *peer = request->peer.qp;
	const uint64_t parts[] = { peer->origin->trace->index, (uint32_t)peer->setup.process,
				   peer->ended_with ? peer->ended_with->dead_by : 0 };

	return hash_bytes(parts, sizeof(parts));
}

bool request_blame_death(struct origin *origin, const struct request *request, bool key_is_sound)
{
	const struct request_fact *fact = &request->fact;
	const struct qp *peer = request->peer.qp;

	if (request_is_echo(request))
		return true;
	if (!peer || !peer->ended_with || peer->stopped_at || peer->requests.has_finding)
		return false;

	const struct fate *fate = peer->ended_with;
	enum order order = order_of_death(request, peer);
	/* A dying process loses its regions before its QPs, so a sound key is refused at once. */
	bool was_dying = order == DIED_ABOUT_THEN && key_is_sound && fate->alive_until &&
			 !request->peer.clock.skew;

	if ((order != DIED_BEFORE && !was_dying) ||
	    (fact->status != WC_RETRY_EXCEEDED && !key_is_sound &&
	     may_have_answered(request, peer)))
		return false;
	/* That failure has the finding, and this is its echo. */
	if (fate->failed_at && elapsed(fate->failed_at, fate->dead_by) < ENDS_WITHIN)
		return true;

	uint64_t failed = their_time(request->peer.clock, request->time);
	struct buf text = { 0 };

	buf_addf(&text,
		 " while %s still had work with it. %s on QP 0x%x failed with %s (status %u) ",
		 pid_name(origin, fact->process).text, fact->operation->name, fact->qpn,
		 wc_status_name(fact->status), fact->status);
	if (was_dying)
		buf_adds(&text, "as it was dying.");
	else
		buf_addf(&text, "%s later.", show_duration(elapsed(fate->dead_by, failed)).text);
	vendor_code_second(&text, request_vendor_code(fact), RULE_PROCESS_DIED);
	death_report(peer->owner, &(struct death){ .fate = fate,
						   .time = min_u64(fate->dead_by, failed),
						   .how = buf_string(&text),
						   .with_host = peer->origin != origin,
						   .qp = peer,
						   .evidence = &request->evidence });
	buf_free(&text);
	return true;
}

const char *request_describe_peer_end(struct buf *out, const struct origin *origin,
				      const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	if (!peer)
		return NULL;

	uint64_t closed = peer->stopped_at ? peer->stopped_at : peer->ended_at;
	uint64_t failed = their_time(request->peer.clock, request->time);

	if (peer->ended_with && !peer->stopped_at) {
		enum order order = order_of_death(request, peer);

		if (order == DIED_LATER)
			return NULL;
		buf_adds(out,
			 process_place(peer->owner)->has_rank ? " The peer, " : " The peer's ");
		process_describe(out, peer->owner, peer->origin != origin);
		buf_adds(out, process_place(peer->owner)->has_rank ? ", " : " ");
		fate_describe(out, peer->ended_with);
		if (order == DIED_BEFORE)
			buf_addf(out, " %s before.",
				 show_duration(failed - peer->ended_with->dead_by).text);
		else
			buf_adds(out, " at about that time, and the trace does not tell which came "
				      "first.");
		return "Find out from that process's own output why it ended. If it ended first, "
		       "this failure is only an effect.";
	}
	if (!closed && peer->owner && origin_is_cut(peer->origin) &&
	    origin_known_until(peer->origin) < failed) {
		buf_adds(out, " The recording of the peer, ");
		process_describe(out, peer->owner, true);
		buf_addf(out, ", stops %s before.",
			 show_duration(failed - origin_known_until(peer->origin)).text);
		return "See whether the peer's host crashed, or something killed the peer together "
		       "with its recorder.";
	}
	if (!closed || closed + request->peer.clock.skew >= failed || outlived(request, closed))
		return NULL;
	buf_addf(out, " The peer's QP had been %s %s before.",
		 peer->stopped_at ? "stopped" : "destroyed", show_duration(failed - closed).text);
	return "Keep the peer's QP until the requests to it have completed, or stop sending first.";
}
