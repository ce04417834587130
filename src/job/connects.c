#include "job/connects.h"

#include "base/units.h"
#include "model/cm/cm.h"
#include "model/connection/meaning.h"
#include "model/resource/device.h"

/* Only so many failures are looked for in the other recordings, each of which is searched. */
enum { MOST_SEARCHES = 256 };

static bool has_address(const struct origin *origin, struct span host)
{
	const struct device *device;

	map_for_each(device, &device_in(origin)->by_name) {
		for (size_t i = 0; i < device->ports.count; i++) {
			for (size_t k = 0; k < device->ports.items[i].gids.count; k++) {
				const char *gid = device->ports.items[i].gids.items[k].text;

				if (span_is(host, gid_is_ipv4(gid) ? gid + strlen("::ffff:") : gid))
					return true;
			}
		}
	}
	return false;
}

static void describe_process(struct buf *out, const struct origin *ours,
			     const struct origin *theirs, int32_t process)
{
	buf_addf(out, " %s", pid_title(theirs, process).text);
	if (theirs->host.name && theirs->host.name != ours->host.name)
		buf_addf(out, " on %s", theirs->host.name);
}

/* How much a port of the server's host has to say about the failure. */
static unsigned relevance(const struct cm_port *port, uint32_t wanted, uint64_t time)
{
	bool is_open = !port->closed_at || port->closed_at > time;

	return port->number == wanted ? 2U + is_open : port->listened_at && is_open;
}

static void describe_port(struct buf *out, const struct cm_port *port, uint32_t wanted,
			  struct clock_gap clock, uint64_t time)
{
	if (port->number == wanted && !port->listened_at)
		buf_addf(out, " had bound %s, but never called rdma_listen", port->address);
	else if (port->number == wanted && port->listened_at > time + clock.skew)
		buf_addf(out, " began to listen on %s only %s later", port->address,
			 show_duration(port->listened_at - time).text);
	else if (port->number == wanted && port->closed_at && port->closed_at + clock.skew < time)
		buf_addf(out, " had stopped listening on %s %s before", port->address,
			 show_duration(time - port->closed_at).text);
	else
		buf_addf(out, " listened on %s at about that time", port->address);
	if (port->stack && port->stack->frames.count)
		buf_adds(out, "; it was bound");
	call_stack_add_path(out, port->stack);
	buf_addc(out, '.');
}

static void describe_server(struct buf *out, const struct job *job, const struct origin *ours,
			    const struct cm_failure *failure)
{
	uint32_t wanted = address_port(failure->fact.peer);
	const struct origin *owner = NULL;
	const struct cm_port *best = NULL;
	unsigned most = 0;

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *theirs = job->origins.items[i];
		const struct cm_state *model = cm_in(theirs);

		if (!model->ports.count || !has_address(theirs, address_host(failure->fact.peer)))
			continue;
		for (size_t k = 0; k < model->ports.count; k++) {
			unsigned fit =
				relevance(&model->ports.items[k], wanted,
					  their_time(clock_compare(ours, theirs), failure->time));

			if (fit > most) {
				most = fit;
				best = &model->ports.items[k];
				owner = theirs;
			}
		}
	}
	if (!best)
		return;
	describe_process(out, ours, owner, best->process);
	describe_port(out, best, wanted, clock_compare(ours, owner),
		      their_time(clock_compare(ours, owner), failure->time));
}

static void describe_rejecter(struct buf *out, const struct job *job, const struct origin *ours,
			      const struct cm_failure *failure)
{
	for (size_t i = 0; i < job->origins.count; i++) {
		const struct cm_state *model = cm_in(job->origins.items[i]);

		for (size_t k = 0; k < model->rejections.count; k++) {
			const struct cm_rejection *rejection = &model->rejections.items[k];

			if (!rejection->client || rejection->client != failure->fact.local)
				continue;
			describe_process(out, ours, job->origins.items[i], rejection->process);
			buf_adds(out, " called rdma_reject");
			call_stack_add_path(out, rejection->stack);
			buf_addc(out, '.');
			return;
		}
	}
}

/* Libraries try each interface, and reject one of two connections that cross. */
static enum level level_of(const struct cm_failure *failure)
{
	const struct fate *fate = &failure->process->fate;
	bool got_further = failure->was_retried || failure->was_retried_nearby;

	if (failure->is_passive || call_stack_begins_in_library(failure->stack))
		return fate_is_own_failure(fate) && !got_further ? LEVEL_ERROR : LEVEL_NOTE;
	return failure->was_retried || (got_further && !fate_is_bad(fate)) ? LEVEL_WARNING
									   : LEVEL_ERROR;
}

static const char *call_before(const struct cm_failure *failure)
{
	if (failure->event == CM_ADDR_ERROR || failure->event == CM_ROUTE_ERROR)
		return failure->event == CM_ADDR_ERROR ? "rdma_resolve_addr" : "rdma_resolve_route";
	if (failure->event == CM_MULTICAST_ERROR)
		return "rdma_join_multicast";
	return failure->is_passive ? "rdma_accept" : "rdma_connect";
}

static void report(const struct job *job, struct origin *origin, const struct cm_failure *failure,
		   bool searches)
{
	const struct cm_fact *fact = &failure->fact;
	struct meaning meaning = cm_failure_meaning(failure->event, failure->status);
	const uint64_t blamed[] = { (uintptr_t)fact->peer, (uint32_t)failure->status };
	struct buf text = { 0 };

	buf_adds(&text, call_before(failure));
	if (fact->peer)
		buf_addf(&text, " %s %s", failure->is_passive ? "of" : "to", fact->peer);
	call_stack_add_place(&text, failure->stack);
	buf_addf(&text, " got RDMA_CM_EVENT_%s with status %s, which means that %s.",
		 cm_event_name(failure->event),
		 failure->status < 0 ? show_errno(failure->status).text
				     : show_as("%d", failure->status).text,
		 meaning.text);
	if (searches && failure->event == CM_REJECTED && fact->peer) {
		if (meaning_is_no_listener(meaning))
			describe_server(&text, job, origin, failure);
		describe_rejecter(&text, job, origin, failure);
	}
	if (failure->was_retried)
		buf_adds(&text, " A later try succeeded.");
	claim(origin,
	      &(struct claim){ .rule = RULE_CONNECT_FAILED,
			       .level = level_of(failure),
			       .cause = cm_event_name(failure->event),
			       .blame = hash_bytes(blamed, sizeof(blamed)),
			       .is_job_wide = true,
			       .count = failure->count,
			       .time = failure->time,
			       .advice = meaning.advice,
			       .object =
				       &(struct object){ .has = HAS_PID | (fact->qpn ? HAS_QPN : 0),
							 .pid = fact->process,
							 .qpn = fact->qpn,
							 .device = fact->device,
							 .peer = fact->peer,
							 .call = call_before(failure),
							 .called_at = failure->stack },
			       .evidence = &failure->evidence },
	      "%s", buf_string(&text));
	buf_free(&text);
}

void connects_judge(const struct job *job)
{
	size_t judged = 0;

	for (size_t i = 0; i < job->origins.count; i++) {
		struct origin *origin = job->origins.items[i];

		for (size_t k = 0; k < cm_in(origin)->failures.count; k++)
			report(job, origin, &cm_in(origin)->failures.items[k],
			       judged++ < MOST_SEARCHES);
	}
}
