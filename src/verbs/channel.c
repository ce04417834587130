/* Completion channels: arming a CQ, and waiting for its event. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/object.h"
#include "verbs/proc.h"
#include "verbs/pulse.h"

struct ibv_comp_channel *hook_ibv_create_comp_channel(struct ibv_context *verbs)
{
	struct call call = call_begin_making("ibv_create_comp_channel", verbs, "channel");
	struct ibv_comp_channel *channel =
		call_made(&call, CALL_OR_NULL(ibv_create_comp_channel, verbs), NO_ARGUMENTS);

	object_made(verbs, channel, (struct verbs_object){ .kind = OBJECT_CHANNEL });
	return channel;
}

int hook_ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	struct call call =
		object_begin_ending("ibv_destroy_comp_channel", channel->context, channel);

	pulse_forget_sleepers();
	return object_ended(&call, REAL(ibv_destroy_comp_channel)(channel));
}

int traced_req_notify_cq(struct ibv_cq *verbs, int solicited_only)
{
	struct cq *cq = cq_of(verbs);
	struct call call = call_begin("ibv_req_notify_cq", verbs->context, verbs);

	/* First, as another thread may get the event before the call returns. */
	if (cq)
		cq->armings++;
	if (cq && verbs->channel && !solicited_only)
		vigil_armed(cq, __builtin_return_address(0));
	int error = context_of(verbs->context)->ops.req_notify_cq(verbs, solicited_only);
	if (cq && !error) {
		uint64_t empty_at = atomic_exchange(&cq->empty_at, 0);
		if (empty_at)
			store_relaxed(&cq->empty_before_arming, empty_at);
		store_relaxed(&cq->armed_at, solicited_only ? 0 : rdmatrace_clock());
		if (verbs->channel && cq->serves_connections)
			pulse_armed(rdmatrace_coarse_clock());
	}
	return unlikely(error) ? call_returned(&call, error, "solicited_only=%d", solicited_only)
			       : 0;
}

static bool blocks(int fd)
{
	KEEP_ERRNO;

	return !(syscall(SYS_fcntl, fd, F_GETFL) & O_NONBLOCK);
}

/*
 * A wait shows that nothing completed since the CQ was armed. It says nothing of a request from
 * before that, unless a poll has found the CQ empty since.
 */
int hook_ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **verbs, void **owner)
{
	bool waits = !has_input(channel->fd), sleeps = waits && blocks(channel->fd);
	struct cq *awaited = waits ? cq_alone_on(channel) : NULL;

	if (awaited && (awaited->vigil.is_on || awaited->armings <= awaited->events_taken) &&
	    sleeps)
		vigil_waiting(awaited);
	struct call call = call_begin("ibv_get_cq_event", NULL, channel);
	uint64_t since = sleeps ? pulse_sleeping() : 0;
	int result = REAL(ibv_get_cq_event)(channel, verbs, owner);

	if (sleeps)
		pulse_woken(since);

	struct cq *cq = result == 0 ? cq_of(*verbs) : NULL;

	if (!cq)
		return result == 0 || is_only_not_ready()
			       ? result
			       : call_returned(&call, result, NO_ARGUMENTS);
	uint64_t armed_at = atomic_exchange(&cq->armed_at, 0);
	cq->events_taken++;
	if (cq->serves_connections)
		pulse_armed(0);
	vigil_woken(cq);
	if (waits && armed_at) {
		store_relaxed(&cq->waited_from, load_relaxed(&cq->empty_at) ? 0 : armed_at);
		store_release(&cq->waited_until, rdmatrace_clock());
	}
	return result;
}
