#include "job/request/link.h"

#include "base/units.h"

/* A change of address does no harm until the next request, but most are routine. */
static const uint64_t CHANGED_WITHIN = 60 * NS_PER_S;

/* No NIC is known to need more for a try whose nominal time is shorter. */
static const uint64_t SLOWEST_TRY = NS_PER_S;

/* The earliest that the tries which went unanswered can have begun. */
static uint64_t first_try(const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	const struct qp_setup *setup = &request->qp->setup;
	/* The specification allows a try four times its nominal time. */
	uint64_t tries = max_u64(4 * qp_timeout(setup), SLOWEST_TRY) * (qp_retries(setup) + 1);

	if (fact->reason != REQUEST_FAILED)
		return fact->posted;
	/* One that is polled late may have failed at any time since its post. */
	return max_u64(fact->posted,
		       elapsed(tries, fact->posted ? fact->pending_until : request->time));
}

/* A message that arrived since shows that the port worked, whatever the program was told. */
static bool has_worked_since(const struct qp *qp, uint64_t time)
{
	return qp->traffic && qp->traffic->counts.received.last_at > time + NS_PER_S;
}

static bool change_matters(const struct port_news *news, const struct qp *end)
{
	if (!end->ready_at || news->time < end->ready_at)
		return false;
	/* Within an InfiniBand subnet, packets need carry no GID. */
	return news->what != PORT_GOT_NEW_GIDS || end->setup.peer.gid || !end->setup.peer.lid;
}

static bool explains(const struct port_news *news, const struct qp *end, struct stretch tries)
{
	if (!port_news_is_about(news, end->setup.device, end->setup.port) || news->time > tries.end)
		return false;
	/* With no word of its going down, it had been down from the start. */
	if (news->what == PORT_CAME_UP)
		return news->time > tries.start;
	if (has_worked_since(end, news->time) && (port_news_is_change(news) || !news->up_at))
		return false;
	if (port_news_is_change(news))
		return change_matters(news, end) && news->time + CHANGED_WITHIN > tries.start;
	/* A device that makes a QP has been mended. */
	if (news->what == PORT_LOST_DEVICE)
		return end->life.start_time <= news->time;

	uint64_t known_until = news->up_at ? news->up_at : news->left_at;

	return !known_until || known_until > tries.start;
}

bool link_trouble_is_sure(const struct link_trouble *trouble)
{
	return trouble->news && !trouble->is_unordered &&
	       trouble->news->what != PORT_GOT_NEW_GIDS &&
	       trouble->news->what != PORT_GOT_NEW_PKEYS;
}

/* A device that fails takes its ports down, and a port that goes down loses its addresses. */
static unsigned weight(const struct link_trouble *trouble)
{
	if (!trouble->news)
		return 0;
	if (!link_trouble_is_sure(trouble))
		return port_news_is_change(trouble->news) ? 1 : 2;
	return port_news_is_change(trouble->news)	 ? 3
	       : trouble->news->what == PORT_LOST_DEVICE ? 5
							 : 4;
}

static void look_at(struct link_trouble *best, const struct request *request,
		    const struct peer *side)
{
	if (!side->qp || side->clock.skew == SKEW_UNKNOWN)
		return;

	const struct port_log *log = port_log_in(side->qp->origin);
	uint64_t failed = their_time(side->clock, request->time);
	struct stretch tries = { their_time(side->clock, first_try(request)), failed };
	bool has_gid = false; /* by the first try, whatever had happened before */

	for (size_t i = log->news.count; i--;) {
		const struct port_news *news = &log->news.items[i];
		struct link_trouble found = { news, side->qp, elapsed(news->time, failed),
					      news->time + side->clock.skew > failed };

		if (news->what == PORT_GOT_NEW_GIDS &&
		    (has_gid || port_news_left_gid(news, side->qp->setup.own.gid))) {
			has_gid |= news->time <= tries.start;
			continue;
		}
		if (explains(news, side->qp, tries) && weight(&found) > weight(best))
			*best = found;
	}
}

struct link_trouble link_trouble_of(const struct request *request)
{
	struct link_trouble best = { 0 };

	if (request->qp) {
		look_at(&best, request, &(struct peer){ .qp = request->qp });
		look_at(&best, request, &request->peer);
	}
	return best;
}

bool link_was_still_down(const struct link_trouble *trouble)
{
	const struct port_news *news = trouble->news;

	return link_trouble_is_sure(trouble) &&
	       (news->what == PORT_WENT_DOWN || news->what == PORT_LOST_DEVICE) &&
	       (!news->up_at || news->up_at > news->time + trouble->age);
}

bool link_failed_before_peer(const struct link_trouble *trouble, const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	if (!link_trouble_is_sure(trouble) || !peer || !peer->ended_with ||
	    trouble->news->what == PORT_CAME_UP)
		return false;
	return their_time(request->peer.clock, elapsed(trouble->age, request->time)) <
	       peer->ended_with->dead_by;
}

static void name_place(struct buf *out, const struct link_trouble *trouble,
		       const struct request *request)
{
	const struct qp *end = trouble->end;

	buf_adds(out, end == request->qp ? " At this end, " : " At the peer's end, ");
	if (trouble->news->what != PORT_LOST_DEVICE)
		buf_addf(out, "port %u of ", end->setup.port);
	buf_adds(out, end->setup.device);
	if (end->origin != request->qp->origin && end->origin->host.name)
		buf_addf(out, " on %s", end->origin->host.name);
}

const char *link_trouble_describe(struct buf *out, const struct link_trouble *trouble,
				  const struct request *request, struct evidence *evidence)
{
	static const char cable[] =
		"Look at that link: its cable, its switch port, and dmesg at this time.";
	static const struct {
		const char *what, *event, *sequel, *advice;
	} words[] = {
		[PORT_WENT_DOWN] = { "had gone down", "PORT_ERR", "", cable },
		[PORT_CAME_UP] = { "had been down, and came up only", "PORT_ACTIVE", "", cable },
		[PORT_LOST_DEVICE] = { "had failed", "DEVICE_FATAL", "",
				       "See dmesg on that host for why the device failed." },
		[PORT_GOT_NEW_LID] = { "had been given a new LID", "LID_CHANGE",
				       ", and the connection still has the old one",
				       "See the subnet manager's log for why, and connect again "
				       "with the new LID." },
		[PORT_GOT_NEW_GIDS] = { "had its addresses changed", "GID_CHANGE",
					", so the one that the connection uses may be gone",
					"See what changed the IP addresses of that port's network "
					"interface, such as DHCP or a network manager. If the "
					"address is still "
					"there, check that the peer is alive with its QP in RTR or "
					"RTS." },
		[PORT_GOT_NEW_PKEYS] = { "had its partitions changed", "PKEY_CHANGE",
					 ", so the one that the connection uses may be gone",
					 "See the subnet manager's log, and compare the partition "
					 "keys of both ports." },
	};
	const struct port_news *news = trouble->news;

	name_place(out, trouble, request);
	buf_addf(out, " %s %s before (IBV_EVENT_%s)%s", words[news->what].what,
		 show_duration(trouble->age).text, words[news->what].event,
		 words[news->what].sequel);
	if (news->what == PORT_WENT_DOWN && news->up_at)
		buf_addf(out, ", for %s", show_duration(elapsed(news->time, news->up_at)).text);
	else if (news->what == PORT_WENT_DOWN)
		buf_adds(out, ", and was not seen to come back");
	buf_addc(out, '.');
	if (trouble->is_unordered)
		buf_adds(out, " That is too close for two hosts' clocks to tell the order (see "
			      "--clock-skew).");
	evidence_append(evidence, &news->evidence);
	return words[news->what].advice;
}

uint64_t link_trouble_identity(const struct link_trouble *trouble)
{
	const struct qp *end = trouble->end;
	const struct origin *origin = end->origin;
	const uint64_t parts[] = {
		origin->host.boot_id ? (uintptr_t)origin->host.boot_id : origin->trace->index,
		(uintptr_t)end->setup.device,
		trouble->news->what == PORT_LOST_DEVICE ? 0 : end->setup.port,
	};

	return hash_bytes(parts, sizeof(parts));
}

bool qp_lost_its_device(const struct qp *qp)
{
	const struct port_log *log = port_log_in(qp->origin);

	for (size_t i = 0; i < log->news.count; i++) {
		const struct port_news *news = &log->news.items[i];

		if (news->what == PORT_LOST_DEVICE &&
		    explains(news, qp, (struct stretch){ 0, UINT64_MAX }))
			return true;
	}
	return false;
}
