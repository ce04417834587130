#include "model/connection/meaning.h"

#include <errno.h>

#include "base/units.h"

static const char LISTEN_FIRST[] =
	"Check the port and its byte order, that the server has called rdma_listen by then, and "
	"that "
	"both use the same port space. `rdma resource show cm_id` there shows the listeners.";
static const char CHECK_LINK[] = "Check that ping reaches the peer from this interface, that its "
				 "RDMA device is up, and that "
				 "no firewall drops UDP port 4791.";

/* The reasons of the InfiniBand specification, which RoCE has too. */
static struct meaning meaning_of_rejection(int32_t reason)
{
	static const struct meaning reasons[] = {
		[1] = { "the peer has no QP to spare", NULL },
		[3] = { "the peer is out of resources", NULL },
		[4] = { "the peer gave up waiting, or its id was destroyed",
			"See whether the peer's program ended, or was too slow to answer." },
		[5] = { "the peer does not support the request", NULL },
		[6] = { "the peer no longer knows the connection", NULL },
		[REJECT_NO_LISTENER] = { "there is no listener on that port", LISTEN_FIRST },
		[9] = { "the peer listens for another type of QP",
			"Give both the same port space and QP type." },
		[REJECT_STALE] = { "the peer takes the QP for that of a stale connection",
				   "Use a new QP, or wait for RDMA_CM_EVENT_TIMEWAIT_EXIT before "
				   "using one "
				   "again." },
		[12] = { "the peer does not have the GID that was asked for",
			 "Check that both ends use the same RoCE version: see cma_roce_mode." },
		[13] = { "the peer does not have the LID that was asked for", NULL },
		[26] = { "the peer cannot use the path's MTU",
			 "Give both interfaces the same MTU." },
		[27] = { "the peer cannot serve that many Reads", "Lower initiator_depth." },
		[REJECT_BY_PROGRAM] = { "the peer's program rejected the request, or dropped it",
					"See the peer's own output. It may have sent its reason as "
					"private data." },
	};

	if (reason == -ECONNREFUSED || reason == -ECONNRESET)
		return (struct meaning){
			"there is no listener on that port, or the peer's program refused",
			LISTEN_FIRST
		};
	if ((size_t)reason < ARRAY_SIZE(reasons) && reasons[reason].text)
		return reasons[reason];
	return (struct meaning){ "the peer gave a reason that rdmatrace does not know", NULL };
}

struct meaning cm_failure_meaning(enum cm_event event, int32_t status)
{
	bool timed_out = status == -ETIMEDOUT;

	switch (event) {
	case CM_REJECTED:
		return meaning_of_rejection(status);
	case CM_ADDR_ERROR:
		if (timed_out)
			return (struct meaning){
				"the address did not answer the search for its neighbour entry",
				CHECK_LINK
			};
		return (struct meaning){
			"no RDMA device of this host has a route to that address",
			"Check that `ip route get` gives an interface that `rdma link` names."
		};
	case CM_ROUTE_ERROR:
		return (struct meaning){
			"no path to the peer was found",
			"On InfiniBand, check that a subnet manager runs, and that both "
			"ports are in one partition."
		};
	case CM_UNREACHABLE:
		return (struct meaning){ timed_out ? "the peer never answered"
						   : "the peer could not be reached",
					 CHECK_LINK };
	case CM_MULTICAST_ERROR:
		return (struct meaning){ "the multicast group could not be joined, or was lost",
					 NULL };
	default:
		return (struct meaning){
			"this side could not connect its QP, or the peer's answer never came",
			"Look for a refused ibv_modify_qp just before it: 'rdmatrace list "
			"refusals' shows them."
		};
	}
}

bool meaning_is_no_listener(struct meaning meaning)
{
	return meaning.advice == LISTEN_FIRST;
}

bool cm_event_is_failure(uint32_t event)
{
	return event == CM_ADDR_ERROR || event == CM_ROUTE_ERROR || event == CM_CONNECT_ERROR ||
	       event == CM_UNREACHABLE || event == CM_REJECTED || event == CM_MULTICAST_ERROR;
}

/* For an invalid parameter, the result says which: bit 16 for the data, and then its offset. */
static struct meaning meaning_of_nvme(uint32_t status, uint32_t result)
{
	static const char SEE_TARGET[] = "See the target's log, which has its reason.";
	enum { SUBSYSTEM_NAME = 0x10100 };

	switch (status & 0x7ff) {
	case 0x181:
		return (struct meaning){ "the target is busy, or has that queue already",
					 SEE_TARGET };
	case 0x182:
		if (result != SUBSYSTEM_NAME)
			return (struct meaning){ "the target refused a parameter", SEE_TARGET };
		return (struct meaning){ "the target refused the subsystem, which that port does "
					 "not offer",
					 "Compare the NQN with those that `nvme discover` lists." };
	case 0x184:
		return (struct meaning){ "the target does not allow this host",
					 "Add the host's NQN to the subsystem's allowed hosts." };
	case 0x191:
		return (struct meaning){ "the target demands authentication",
					 "Give `nvme connect` the host's secret." };
	default:
		return (struct meaning){ "the target refused the host", SEE_TARGET };
	}
}

static struct meaning meaning_of(struct refusal_reason reason)
{
	if (reason.by == BY_NVME)
		return meaning_of_nvme((uint32_t)reason.status, reason.detail);
	if (reason.by == BY_SILENCE)
		return (struct meaning){ "the peer did not answer the request", CHECK_LINK };
	return cm_failure_meaning((enum cm_event)reason.event, reason.status);
}

void refusal_reason_describe(struct buf *out, struct refusal_reason reason)
{
	if (reason.by == BY_ERRNO) {
		buf_adds(out, show_errno(reason.status).text);
		return;
	}
	buf_adds(out, meaning_of(reason).text);
	if (reason.by == BY_NVME)
		buf_addf(out, " (the Connect command had status 0x%x)", (uint32_t)reason.status);
	else if (reason.by == BY_CM)
		buf_addf(out, " (%s, status %d)", cm_event_name(reason.event), reason.status);
}

const char *refusal_reason_advice(struct refusal_reason reason)
{
	struct meaning meaning = meaning_of(reason);

	/* The usual advice is for those who write programs. */
	if (meaning_is_no_listener(meaning))
		return "Check the port, and that the server runs and listens for RDMA. `rdma "
		       "resource show cm_id` there shows the listeners.";
	return reason.by == BY_CM && reason.event == CM_CONNECT_ERROR ? NULL : meaning.advice;
}
