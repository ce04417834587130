#include "model/connection/lost.h"

#include "base/units.h"
#include "model/connection/meaning.h"
#include "model/link/trouble.h"

/* Each has a finding of its own, with its time and length. Those that follow share one. */
enum { TOLD_APART = 8 };

static const char LINK_ADVICE[] = "The fault is on this host's side: see the link-trouble finding.";
static const char PEER_ADVICE[] =
	"The peer was there, and chose to close. See its log at this time: it may have been "
	"restarted or reconfigured, or have had an error on this connection.";
static const char SILENCE_ADVICE[] =
	"Check whether the peer's host was up at this time. If it was, the path to it lost all "
	"packets: see the switches' logs, and any firewall on UDP port 4791.";
static const char EARLIER_ADVICE[] =
	"See dmesg for when it went down, and why. Check that the server is up and listens for "
	"RDMA, and that ping reaches it over the RDMA interface.";

struct spell *lost_with_link(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	/* The kernel has its clients close before it lets go of a device. */
	struct stretch closing = { outage->noticed, outage->last_closing + 500 * NS_PER_MS };
	struct spell *gone = link_spell_in(origin, route->port, SPELL_GONE, closing);

	if (outage->is_asked || outage->is_by_peer)
		return NULL;
	if (gone && gone->time.start + 2 * NS_PER_S >= outage->noticed &&
	    (route->is_kernels || outage->lost_device))
		return gone;
	if (outage->is_answered && outage->phase != OUTAGE_PROVEN)
		return NULL;

	struct spell *down = link_spell_in(origin, route->port, SPELL_DOWN,
					   (struct stretch){ outage->start, outage->noticed });

	/* A close that is not known to have come later may have been an orderly one before it. */
	return down && (outage->phase == OUTAGE_PROVEN || down->time.start <= outage->noticed)
		       ? down
		       : NULL;
}

/* NFS connects again only when it has something to send. */
static bool was_not_needed(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	uint64_t longest_backoff = (origin->seen & SEES_RPC_END ? 6 : 31) * NS_PER_S;

	return route->protocol && route->protocol->connects_on_demand && !outage->io.waited &&
	       !outage->failed_tries && !outage->has_slow_try &&
	       elapsed(outage->noticed, outage->first_try ? outage->first_try : outage->back_at) >
		       longest_backoff;
}

static const struct spell *retransmissions_of(const struct origin *origin,
					      const struct route *route)
{
	const struct outage *outage = &route->outage;
	uint64_t from = route->silence.last_answer || outage->start < outage->noticed
				? outage->start
				: elapsed(RELATED_WITHIN, outage->noticed);
	const struct spell *spell = link_spell_in(origin, route->port, SPELL_LOSS,
						  (struct stretch){ from, outage->noticed });

	return route->port.device && spell_shows_loss(spell) &&
			       (from == outage->start || outage->has_slow_try ||
				spell_counted(spell, COUNTER_EXHAUSTED))
		       ? spell
		       : NULL;
}

/* Where no I/O is traced, the samples may show an earlier start than the close. */
static uint64_t start_of(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	const struct spell *sign = lost_with_link(origin, route);

	if (outage->start < outage->noticed || outage->is_earlier || outage->is_by_peer)
		return outage->start;
	if (!sign)
		sign = retransmissions_of(origin, route);
	if (!sign || spell_counted(sign, COUNTER_SEQUENCE))
		return outage->start;
	return min_u64(outage->start, max_u64(sign->time.start, route->silence.last_answer));
}

uint64_t lost_duration(const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;

	if (!outage->back_at || outage->is_earlier || origin->trace->is_untimed ||
	    was_not_needed(origin, route))
		return 0;
	return elapsed(start_of(origin, route), outage->back_at);
}

struct explanation {
	const char *cause, *advice;
};

static struct explanation explain(struct buf *out, const struct origin *origin,
				  const struct route *route)
{
	const struct outage *outage = &route->outage;
	const struct spell *link = lost_with_link(origin, route);
	uint64_t silence = elapsed(start_of(origin, route), outage->noticed);

	buf_adds(out, outage->is_earlier ? " was down before the recording began" : " was lost");
	if (link && link->kind == SPELL_DOWN) {
		buf_addf(out, ": port %u of %s was down.", link->port->number, link->port->device);
		return (struct explanation){ "port", LINK_ADVICE };
	}
	if (link || outage->lost_device) {
		buf_addf(out, ": its device%s%s went away.", route->port.device ? " " : "",
			 route->port.device ? route->port.device : "");
		return (struct explanation){ "device", LINK_ADVICE };
	}
	if (outage->is_earlier) {
		buf_addc(out, '.');
		return (struct explanation){ "earlier", EARLIER_ADVICE };
	}
	if (outage->is_by_peer) {
		buf_adds(out, ": the peer closed it");
		if (silence >= NS_PER_S)
			buf_addf(out, ", after %s with no answer", show_duration(silence).text);
		buf_adds(out, outage->account ? strstr(outage->account, ". ") : ".");
		return (struct explanation){ "peer", silence >= NS_PER_S ? NULL : PEER_ADVICE };
	}
	buf_adds(out, outage->account ? outage->account : ".");
	if (silence >= NS_PER_S && !outage->is_answered) {
		buf_addf(out, " The peer stopped answering, and this host closed it %s later.",
			 show_duration(silence).text);
		return (struct explanation){ "silence", SILENCE_ADVICE };
	}
	if (outage->timed_out) {
		buf_adds(out, " This host closed it, and the peer never answered.");
		return (struct explanation){ "silence", SILENCE_ADVICE };
	}
	if (outage->has_slow_try && !outage->account) {
		buf_adds(out,
			 " This host closed it, and its next request to connect went unanswered.");
		return (struct explanation){ "silence", SILENCE_ADVICE };
	}
	if (!outage->account)
		buf_adds(out, " This host closed it; dmesg has its reason.");
	return (struct explanation){ "lost", NULL };
}

static void describe_tries(struct buf *out, const struct outage *outage)
{
	if (!outage->failed_tries)
		return;
	buf_addf(out, " %s %s to connect again failed: ", show_count(outage->failed_tries).text,
		 outage->failed_tries == 1 ? "try" : "tries");
	refusal_reason_describe(out, outage->last_refusal);
	buf_addc(out, '.');
}

static bool may_be_back(const struct origin *origin, const struct route *route)
{
	return !route->connecting && !loss_none_since(&origin->loss, route->outage.last_sign);
}

static void describe_end(struct buf *out, const struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	uint64_t start = start_of(origin, route);
	struct shown after =
		show_duration(elapsed(start, outage->back_at ? outage->back_at : origin->now));

	if (outage->back_at && was_not_needed(origin, route))
		buf_addf(out, " It was next needed, and made again, %s later.", after.text);
	else if (outage->back_at && outage->is_earlier)
		buf_addf(out, " It came back %s into the recording.", after.text);
	else if (outage->back_at)
		buf_addf(out, " It came back after %s%s.", after.text,
			 outage->tries && !outage->failed_tries ? ", at the first try" : "");
	else if (outage->was_given_up)
		buf_adds(out, " It never came back, and the client gave up.");
	else if (may_be_back(origin, route))
		buf_adds(out, " The trace has a gap, and does not show whether it came back.");
	else if (outage->tries || origin->seen & SEES_CM)
		buf_addf(out, " It had not come back %s later%s.", after.text,
			 outage->tries > outage->failed_tries
				 ? ", and a try to connect had no answer"
				 : "");
}

static void describe_io(struct buf *out, const struct outage *outage)
{
	if (outage->io.waited == 1)
		buf_addf(out, " One I/O (%s) waited %s for it.", outage->io.longest_operation,
			 show_duration(outage->io.longest).text);
	else if (outage->io.waited)
		buf_addf(out, " %s I/Os waited for it, the longest (%s) for %s.",
			 show_count(outage->io.waited).text, outage->io.longest_operation,
			 show_duration(outage->io.longest).text);
	if (outage->io.failed)
		buf_addf(out, " %s I/O%s failed for want of it.",
			 show_count(outage->io.failed).text, plural(outage->io.failed));
}

/* Retransmissions that began with the outage are part of it, and those from before a cause. */
static void tell_the_link(const struct origin *origin, const struct route *route)
{
	struct spell *broken = lost_with_link(origin, route);
	struct spell *lossy = (struct spell *)retransmissions_of(origin, route);
	const char *peer = route_peer_name(origin, route);

	if (broken)
		victims_add(&broken->outages, peer, 0);
	if (!lossy)
		return;
	if (lossy->time.start + SAMPLE_LAG >= start_of(origin, route))
		lossy->is_echo = true;
	else if (!route->outage.is_by_peer)
		victims_add(&lossy->outages, peer, 0);
}

/* A server's client, or an idle one, may have no reason to come back. */
static bool is_still_needed(const struct route *route)
{
	const struct outage *outage = &route->outage;

	if (outage->back_at || route_is_server(route) || route->is_programs)
		return false;
	return outage->tries || outage->io.waited || outage->is_earlier ||
	       !(route->protocol && route->protocol->connects_on_demand);
}

/* Zeroed where its length is unknown. */
static struct stretch time_down(const struct origin *origin, const struct route *route)
{
	uint64_t back_at = route->outage.back_at;

	if (back_at ? was_not_needed(origin, route) : may_be_back(origin, route))
		return (struct stretch){ 0 };
	return (struct stretch){ start_of(origin, route), back_at ? back_at : UINT64_MAX };
}

static void describe_ends(struct buf *out, const struct route *route, const char *peer)
{
	buf_addf(out, "The %sconnection %s %s", route->title ? "" : route_adjective(route),
		 route_is_server(route) ? "from" : "to", peer);
	if (route_is_server(route))
		buf_addf(out, " to this host's %s", route->listener.text);
}

void lost_report(struct origin *origin, const struct route *route, bool is_last)
{
	const struct outage *outage = &route->outage;
	const char *peer = route->title ? route->title : route_peer_name(origin, route);
	const struct spell *lossy = retransmissions_of(origin, route);
	uint64_t duration = lost_duration(origin, route);
	struct evidence evidence = { 0 };
	struct buf text = { 0 };

	describe_ends(&text, route, peer);

	struct explanation why = explain(&text, origin, route);
	/* A server's clients fall together. */
	const struct address *blamed = route_is_server(route) ? &route->listener : &route->peer;
	bool is_apart = duration && !route_is_server(route) && route->outages < TOLD_APART;

	if (lossy) {
		buf_adds(&text, " Meanwhile, ");
		spell_describe_rises(&text, lossy);
		buf_addc(&text, '.');
	}
	describe_tries(&text, outage);
	describe_end(&text, origin, route);
	describe_io(&text, outage);
	evidence_append(&evidence, &outage->evidence);
	evidence_merge(&evidence, &outage->io.evidence);
	claim(origin,
	      &(struct claim){
		      .rule = RULE_CONNECTION_LOST,
		      .cause = why.cause,
		      .blame = hash_text(blamed->text) + (is_apart ? route->outages + 1 : 0),
		      .time = start_of(origin, route),
		      .outage = duration,
		      .period = time_down(origin, route),
		      .lasts = is_still_needed(route) && !may_be_back(origin, route),
		      .advice = why.advice,
		      .object = &(struct object){ .peer = peer, .device = route->port.device },
		      .evidence = &evidence },
	      "%s", buf_string(&text));
	if (is_last)
		tell_the_link(origin, route);
	evidence_free(&evidence);
	buf_free(&text);
}

void lost_report_doubt(struct origin *origin, const struct route *route)
{
	const struct outage *outage = &route->outage;
	const char *peer = route_peer_name(origin, route);
	bool is_down = outage->is_earlier && (route->connecting || (route->stuck && !route->up));
	bool may_return = outage->is_by_peer && route->is_kernels && !route_is_server(route) &&
			  !(route->protocol && route->protocol->only_client_closes) &&
			  elapsed(outage->noticed, origin->now) < RELATED_WITHIN;

	if (!is_down && !may_return)
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = is_down ? "not up" : "closed by peer",
			       .blame = (uintptr_t)peer,
			       .time = outage->noticed,
			       .advice = "Record for longer.",
			       .object = &(struct object){ .peer = peer },
			       .evidence = &outage->evidence },
	      "The recording is too short to show whether the %sconnection to %s was lost. %s",
	      route_adjective(route), peer,
	      is_down ? "It was not up." : "The peer closed it, and the client may yet try again.");
}
