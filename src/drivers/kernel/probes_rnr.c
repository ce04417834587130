/* RNR waits and completions of Soft-RoCE, from probes. */
#include "drivers/driver.h"
#include "model/completion/completion.h"
#include "model/rnr/rnr.h"

/* clang-format off */
enum {
	DEV, QPN, TGID, USER, OPCODE, SYNDROME, RETRIES, STATUS, KERNEL_QPN, KERNEL_STATUS, OWNER
};

static const char *const fields[] = {
	"dev", "qpn", "tgid", "user", "opcode", "syndrome", "retries", "status", "kernel_qpn",
	"kernel_status", "owner", NULL
};
/* clang-format on */

/* As on the wire: an RNR NAK is an acknowledgement whose syndrome is 001 and a delay's code. */
enum { ACKNOWLEDGE = 0x11, CODE_BITS = 5, SYNDROME_RNR = 1 };
enum { OPCODE_IS_RECEIVE = 1 << 7 };

enum { RETRY_FOR_EVER = 7 };

struct driver_state {
	/* The latest run of NAKs that found one QP with the same count of retries. */
	const char *device;
	uint32_t qpn, retries, naks;
};

static struct rnr_fact fact_of(const struct driver_call *call)
{
	return (struct rnr_fact){
		.qp = { call->record.event, "probes", driver_intern(call, DEV),
			record_u32(&call->record, QPN), 0 },
		.timer_is_coarse = true,
	};
}

/* A NAK is seen as it is queued, and those ahead of it have yet to use up their retries. */
static bool has_retry_left(struct driver_state *state, const struct rnr_fact *fact,
			   uint32_t retries)
{
	if (state->device != fact->qp.device || state->qpn != fact->qp.qpn ||
	    state->retries != retries)
		*state = (struct driver_state){ fact->qp.device, fact->qp.qpn, retries, 0 };
	return retries == RETRY_FOR_EVER || state->naks++ < retries;
}

static void on_acknowledgement(const struct driver_call *call)
{
	const struct record *record = &call->record;
	struct rnr_fact fact = fact_of(call);

	if (record_u32(record, OPCODE) != ACKNOWLEDGE ||
	    record_u32(record, SYNDROME) >> CODE_BITS != SYNDROME_RNR ||
	    !has_retry_left(call->state, &fact, record_u32(record, RETRIES)))
		return;
	fact.delay = rnr_delay_of_code(record_u32(record, SYNDROME) % (1 << CODE_BITS));
	fact.qp.process = record_number(record, USER) ? record_int(record, TGID) : 0;
	rnr_step(call->origin, RNR_NAK, &fact);
}

static void on_timeout(const struct driver_call *call)
{
	struct rnr_fact fact = fact_of(call);

	((struct driver_state *)call->state)->naks = 0;
	rnr_step(call->origin, RNR_TIMEOUT, &fact);
}

static void on_destroy(const struct driver_call *call)
{
	struct qp_sighting qp = fact_of(call).qp;

	((struct driver_state *)call->state)->naks = 0;
	qp_ended(call->origin, qp.event, qp.device, qp.qpn, QP_DESTROYED);
}

static void on_completion(const struct driver_call *call)
{
	const struct record *record = &call->record;
	bool is_users = record_number(record, USER);
	uint32_t status = record_u32(record, is_users ? STATUS : KERNEL_STATUS);
	struct rnr_fact fact = fact_of(call);

	if (status == WC_SUCCESS && (!is_users || record_u32(record, OPCODE) & OPCODE_IS_RECEIVE))
		return;
	if (is_users)
		fact.advice = "The probes do not see the request. Start the program under "
			      "'rdmatrace run', which checks its keys, range and access.";
	if (!is_users) {
		fact.qp.qpn = record_u32(record, KERNEL_QPN);
		/* Its own events report the failure. Here it only ends the QP's waits. */
		if (status != WC_RNR_RETRY_EXCEEDED && driver_traces_module(call, OWNER))
			status = WC_FLUSH;
	}
	rnr_completion(call->origin, &fact, status);
}

/* clang-format off */
#define QP_FIELDS(qp) "dev=" qp ".device.name:string", "qpn=" qp ".qp_num:x"
#define QP_LAYOUT PROBED "dev=\"{dev:s}\" qpn="
/* The base transport header has 12 bytes. */
#define PACKET "skb.cb(rxe_pkt_info).hdr"

static const struct driver_event events[] = {
	EVENT("probe_rxe_rnr_nak",
	      LAYOUTS(QP_LAYOUT "{qpn:x} user={user:x} tgid={tgid:d} opcode={opcode:x} "
		      "syndrome={syndrome:x} retries={retries:D}"),
	      on_acknowledgement,
	      KPROBE("rdma_rxe", "rxe_comp_queue_pkt",
		     .filter = "opcode == 17 && syndrome >= 32 && syndrome < 64",
		     .shows = "Soft-RoCE's RNR waits",
		     FETCHES(QP_FIELDS("qp.ibqp"), "user=qp.ibqp.res.task:x", "tgid=qp.ibqp.res.task.tgid:s",
			     "opcode=" PACKET "[0]:x", "syndrome=" PACKET "[12]:x",
			     "retries=qp.comp.rnr_retry:u"))),
	EVENT("probe_rxe_rnr_timer", LAYOUTS(QP_LAYOUT "{qpn:X}"), on_timeout,
	      KPROBE("rdma_rxe", "rnr_nak_timer",
		     .shows = "Soft-RoCE's RNR waits",
		     FETCHES(QP_FIELDS("t(rxe_qp.rnr_nak_timer).ibqp")))),
	EVENT("probe_rxe_destroy_qp", LAYOUTS(QP_LAYOUT "{qpn:X}"), on_destroy,
	      KPROBE("rdma_rxe", "rxe_destroy_qp",
		     .shows = "Soft-RoCE's RNR waits",
		     FETCHES(QP_FIELDS("ibqp")))),
	/* An entry has one layout for a process and another for the kernel. */
	EVENT("probe_rxe_completion",
	      LAYOUTS(QP_LAYOUT "{qpn:x} user={user:d} status={status:d} opcode={opcode:d} "
		      "kernel_qpn={kernel_qpn:x} kernel_status={kernel_status:d} owner={owner:r}"),
	      on_completion, .flags = EVENT_PER_IO_WITH_STATUS, .sight = SEES_QP_COMPLETION,
	      KPROBE("rdma_rxe", "rxe_cq_post",
		     .filter = "(user != 0 && (status != 0 || opcode < 128)) || "
			       "(user == 0 && kernel_status != 0)",
		     .failures = "(user != 0 && status != 0) || (user == 0 && kernel_status != 0)",
		     .shows = "Soft-RoCE's failed completions",
		     FETCHES("dev=cq.ibcq.device.name:string", "qpn=cqe.uibwc.qp_num:x", "user=cq.is_user:u",
			     "status=cqe.uibwc.status:u", "opcode=cqe.uibwc.opcode:u",
			     "kernel_qpn=cqe.ibwc.qp.qp_num:x", "kernel_status=cqe.ibwc.status:u",
			     "owner=cq.ibcq.res.kern_name:string"))),
	{ 0 },
};
/* clang-format on */

const struct driver probes_rnr_driver = {
	.family = "probes",
	.system = PROBE_SYSTEM,
	.fields = fields,
	.events = events,
	.state_size = sizeof(struct driver_state),
};
