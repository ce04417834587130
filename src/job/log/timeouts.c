#include "job/log/timeouts.h"

#include "base/units.h"
#include "job/log/describe.h"

enum { LONGEST_CHAIN = 64 };

static bool timed_out_on(const struct log_cases *cases, const struct node *a, const struct node *b)
{
	return a != b && map_get(&cases->timed_out_on, (uintptr_t)a, (uintptr_t)b);
}

static void draw_edge(struct log_cases *cases, const struct incident *timeout)
{
	struct node *own = log_own_node(cases, &timeout->fact);
	struct node *peer = log_peer_node(cases, &timeout->fact);

	if (!peer || map_put(&cases->timed_out_on, (uintptr_t)own, (uintptr_t)peer, peer))
		return;
	peer->accusers++;
	if (own && own != peer) {
		own->targets++;
		own->target = peer;
	}
}

/* One that only waited in vain for another, which at least as many blame, passes the blame on. */
static struct node *end_of_chain(const struct log_cases *cases, struct node *start)
{
	struct node *node = start;

	for (unsigned steps = 0; steps < LONGEST_CHAIN; steps++) {
		if (node->fatal || node->port_error || node->targets != 1 ||
		    node->target->accusers < node->accusers ||
		    timed_out_on(cases, node->target, node))
			return node;
		node = node->target;
	}
	return start;
}

static bool is_known_later(const struct log_cases *cases, const struct incident *a,
			   const struct incident *b)
{
	return cases->has_real_times && a->time > b->time;
}

static void add_effect(struct log_case *cause, const struct incident *timeout)
{
	cause->later_timeouts += timeout->count;
	if (!cause->first_later_timeout)
		cause->first_later_timeout = timeout;
}

static void blame_directly(struct log_cases *cases, const struct incident *timeout)
{
	struct node *own = log_own_node(cases, &timeout->fact);
	struct node *peer = log_peer_node(cases, &timeout->fact), *blamed = peer;
	bool is_mutual = own && timed_out_on(cases, peer, own) && peer;

	if (peer && peer->fatal && !is_known_later(cases, peer->fatal->lead, timeout)) {
		add_effect(peer->fatal, timeout);
		return;
	}
	if (peer && peer->port_error)
		is_mutual = false;
	else if (own && (own->port_error || (is_mutual && own->accusers > peer->accusers)))
		blamed = own;
	is_mutual = is_mutual && blamed == peer && own->accusers == peer->accusers;

	struct log_case *found =
		log_case_join(cases, WC_RETRY_EXCEEDED,
			      (uintptr_t)blamed + (is_mutual ? (uintptr_t)own : 0), timeout);

	if (found->members.count == 1) {
		found->blamed = blamed;
		found->is_mutual = is_mutual;
	} else if (peer == found->blamed && log_peer_node(cases, &found->lead->fact) != peer) {
		found->lead = timeout;
	}
}

/* NULL unless its peer passes the blame on. */
static struct node *further_node(const struct log_cases *cases, const struct incident *timeout)
{
	struct node *peer = log_peer_node(cases, &timeout->fact);
	struct node *end = peer ? end_of_chain(cases, peer) : NULL;

	return end == peer ? NULL : end;
}

void timeouts_blame(struct log_cases *cases, const struct incidents *timeouts)
{
	const struct incident *const *all = timeouts->list.items;

	for (size_t i = 0; i < timeouts->list.count; i++)
		draw_edge(cases, all[i]);
	for (size_t i = 0; i < timeouts->list.count; i++)
		if (!further_node(cases, all[i]))
			blame_directly(cases, all[i]);
	for (size_t i = 0; i < timeouts->list.count; i++) {
		const struct node *end = further_node(cases, all[i]);

		if (!end)
			continue;

		struct log_case *cause =
			map_get(&cases->by_blame, WC_RETRY_EXCEEDED, (uintptr_t)end);

		if (cause || end->fatal)
			add_effect(cause ? cause : end->fatal, all[i]);
		else
			blame_directly(cases, all[i]);
	}
}

static void name_blamed(struct buf *out, const struct log_cases *cases, const struct log_case *own)
{
	const char *address = log_peer_name(cases, &own->lead->fact);

	if (log_peer_node(cases, &own->lead->fact) == own->blamed && address != own->blamed->name)
		buf_addf(out, "%s (%s)", address, own->blamed->name);
	else
		buf_adds(out, own->blamed->name);
}

static void describe_blamed(struct buf *out, const struct log_cases *cases, const struct node *node)
{
	const struct incident *own = node->port_error ? node->port_error : node->failure;

	if (own) {
		buf_adds(out, node->port_error ? ", whose port went down at "
					       : ", which logs a failure of its own at ");
		log_name_line(out, own);
	} else if (node->targets) {
		buf_adds(out, ", whose own requests time out too, as when a host's link is down");
	} else if (!node->is_host) {
		buf_adds(out, cases->has_addresses
				      ? ", which logs nothing itself, going by its addresses"
				      : ", which no line ties to a host's name");
	} else if (!node->has_complained) {
		buf_adds(out, ", which logs no failure itself");
	}
}

static void describe_own(struct buf *out, const struct log_cases *cases, const struct log_case *own)
{
	const struct node *sender = log_own_node(cases, &own->lead->fact);

	if (!own->blamed) {
		buf_adds(out, " The log does not say which peer that was.");
		return;
	}
	if (own->is_mutual) {
		buf_addf(
			out,
			" %s and %s time out on each other, which points at the path between them.",
			sender->name, own->blamed->name);
		return;
	}
	if (own->count == 1)
		buf_adds(out, " The time-out points at ");
	else
		buf_addf(out, " The %s time-outs point at ", show_count(own->count).text);
	name_blamed(out, cases, own);
	describe_blamed(out, cases, own->blamed);
	buf_addc(out, '.');
	if (sender && sender != own->blamed && sender->targets > 1 && own->blamed->accusers == 1)
		buf_addf(out,
			 " Only %s says so, and it times out on %s peers, so its own port is as "
			 "likely.",
			 sender->name, show_count(sender->targets).text);
}

void timeouts_describe(struct buf *out, const struct log_cases *cases, const struct log_case *own)
{
	bool is_timeout = incident_has_status(own->lead, WC_RETRY_EXCEEDED);

	if (is_timeout && !own->lead->fact.is_kernels)
		describe_own(out, cases, own);
	if (!own->later_timeouts)
		return;
	buf_addf(out, " %s %stime-out%s probably follow%s from this, the first at ",
		 show_count(own->later_timeouts).text, is_timeout ? "more " : "",
		 plural(own->later_timeouts), own->later_timeouts == 1 ? "s" : "");
	log_name_line(out, own->first_later_timeout);
	buf_addf(out, ": its peer, %s, had failed itself%s.",
		 log_peer_node(cases, &own->first_later_timeout->fact)->name,
		 is_timeout ? ", though a broken link on that host would look the same" : "");
}
