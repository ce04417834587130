/* NCCL's and RCCL's lines, and those of their plugins. */
#include "drivers/log/line.h"

/* "HOST:PID:THREAD [GPU]". The number in brackets is no rank. */
static bool read_process(const struct driver_call *call, struct log_fact *fact)
{
	struct span front = line_front(call);
	bool is_found = false;

	for (struct scan colon = scan_of(front); scan_past(&colon, ":");) {
		const char *end = colon.at - 1, *start = end;
		struct scan scan = colon;
		uint64_t pid, other;

		if (!scan_decimal(&scan, &pid) || !scan_char(&scan, ':') ||
		    !scan_decimal(&scan, &other) || !scan_text(&scan, " [") ||
		    !scan_decimal(&scan, &other) || !scan_char(&scan, ']'))
			continue;
		while (start > front.text &&
		       (is_word(start[-1]) || start[-1] == '-' || start[-1] == '.'))
			start--;
		line_set_name(call, fact, LOG_HOST, (struct span){ start, (size_t)(end - start) });
		log_set(fact, LOG_PID, pid);
		is_found = true;
	}
	return is_found;
}

static struct log_fact fact_of(const struct driver_call *call, enum log_kind kind, unsigned parts)
{
	struct log_fact fact = line_fact(call, "NCCL", kind, parts);

	/* PyTorch repeats the last warning in its exception, bare and under another prefix. */
	if (!read_process(call, &fact) && !span_has(line_front(call), "NCCL WARN") &&
	    parts == PART_STATUS) {
		fact.parts = PART_ECHO;
		fact.tag = 0;
	}
	return fact;
}

/* At the other levels NCCL tells of what it tolerates, or tries again. */
static bool is_warning(const struct driver_call *call)
{
	if (span_has(line_front(call), "NCCL WARN"))
		return true;
	return !span_has(line_front(call), "NCCL INFO") &&
	       !span_has(line_front(call), "NCCL TRACE") &&
	       !span_has(line_message(call), ", retrying ");
}

static void on_completion(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, (unsigned)call->variant);

	if (is_warning(call))
		line_tell(call, &fact);
}

static void on_refusal(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_REFUSAL, PART_STATUS);

	if (is_warning(call) && line_read_refusal(call, &fact))
		line_tell(call, &fact);
}

static void on_async(const struct driver_call *call)
{
	line_tell_async(call, fact_of(call, LOG_ASYNC, PART_STATUS));
}

static void on_interface(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, 0);

	log_host_seen(call->origin, &fact);
}

static void on_warning(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, 0);

	log_complaint(call->origin, &fact, call->record.event);
}

#define STATE(name) "{" name ":e 0=RESET 1=INIT 2=RTR 3=RTS 4=SQD 5=SQE 6=ERR}"

/* In a failed completion, opcode and len are undefined. */
static const struct driver_event events[] = {
	EVENT("nccl_completion",
	      LAYOUTS("Got completion from peer {peer:s} with status={status:D}",
		      "Got completion from peer {peer:s} with status={}({status:d})",
		      "Got completion from peer {peer:s} with error {status:D}",
		      "Got completion with error {status:d}, opcode"),
	      on_completion, PART_STATUS,
	      DETAILS("vendor err {vendor_err:d}", "vendor_err={vendor_err:d}", "localGid {gid:s}",
		      "remoteGid {peer_gid:s}", "remoteGids {peer_gid:s}", "remoteGids{peer_gid:s}",
		      " hca {device:s}")),
	EVENT("nccl_cqe", LAYOUTS("Got CQE with error (devIndex="), on_completion, PART_REQUEST,
	      DETAILS("qp_num={qpn:d})")),
	EVENT("nccl_refusal",
	      LAYOUTS("Call to ibv_{} failed", "Call to mlx5dv_{} failed",
		      "Call to ibv_poll_cq() returned", "NCCL WARN ibv_{}() failed"),
	      on_refusal,
	      DETAILS("failed with {errno:d}", " errno {errno:d}", "on dev {device:s}",
		      "curr state " STATE("from"), "next state " STATE("to"),
		      "GID index {gid_index:d}, local GID {gid:s}, remote GID {peer_gid:s}")),
	EVENT("nccl_async",
	      LAYOUTS("Got async {}: {words:r}", "Got non-fatal async event: {words:r}",
		      "async fatal event{words:r}"),
	      on_async, DETAILS("NET/IB : {device:s}:{}", " qpn={qpn:d}")),
	EVENT("nccl_interface",
	      LAYOUTS("NET/IB : Using [0]{device:s}", "Bootstrap : Using {}:{address:s}",
		      "Bootstrap: Using {}:{address:s}"),
	      on_interface, DETAILS("OOB {}:{address:s}")),
	EVENT("nccl_warning", LAYOUTS("NCCL WARN "), on_warning, .flags = EVENT_GENERAL),
	EVENT("nccl_info", LAYOUTS("NCCL INFO "), line_ignore, .flags = EVENT_GENERAL),
	{ 0 },
};

const struct driver nccl_log_driver = LOG_DRIVER(.events = events);
