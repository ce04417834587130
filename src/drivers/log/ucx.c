/* UCX's lines: the direct mlx5 transports', the verbs transports', and its refused calls. */
#include "drivers/log/line.h"
#include "drivers/log/words.h"

/* A line that aborts the program has no level. */
enum ucx_level { UCX_FATAL, UCX_ERROR, UCX_DIAGNOSTIC, UCX_DEBUG };

static enum ucx_level level_of(const struct driver_call *call)
{
	const struct event *event = call->record.event;
	struct scan scan = scan_of((struct span){ (const char *)event->data, event->size });

	while (scan_past(&scan, "UCX ")) {
		scan_blanks(&scan);
		if (scan_text(&scan, "FATAL"))
			return UCX_FATAL;
		if (scan_text(&scan, "ERROR"))
			return UCX_ERROR;
		if (scan_text(&scan, "WARN") || scan_text(&scan, "DIAG") ||
		    scan_text(&scan, "INFO"))
			return UCX_DIAGNOSTIC;
		if (scan_text(&scan, "DEBUG") || scan_text(&scan, "TRACE") ||
		    scan_text(&scan, "REQ") || scan_text(&scan, "DATA"))
			return UCX_DEBUG;
	}
	return UCX_FATAL;
}

/* "[HOST:PID:THREAD]", perhaps with blanks after the pid. It is the last of its shape. */
static void read_process(const struct driver_call *call, struct log_fact *fact)
{
	for (struct scan scan = scan_of(line_front(call)); scan_past(&scan, "[");) {
		struct scan inside = scan;
		uint64_t pid;

		if (!scan_past(&inside, ":"))
			return;

		struct span host = { scan.at, (size_t)(inside.at - scan.at) - 1 };

		if (span_has(host, " ") || span_has(host, "]") || !scan_decimal(&inside, &pid))
			continue;
		scan_blanks(&inside);
		if (scan_char(&inside, ':') && scan_past(&inside, "]") &&
		    span_has(scan_rest(&inside), ".")) {
			line_set_name(call, fact, LOG_HOST, host);
			log_set(fact, LOG_PID, pid);
		}
	}
}

static struct log_fact fact_of(const struct driver_call *call, enum log_kind kind, unsigned parts)
{
	struct log_fact fact = line_fact(call, "UCX", kind, parts);

	read_process(call, &fact);
	fact.went_on = level_of(call) != UCX_FATAL;
	return fact;
}

static void on_direct(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, (unsigned)call->variant);
	struct scan buffers = scan_of(line_message(call));

	/* With several buffers, the length is only that of the first. */
	scan_past(&buffers, " len ");
	if (scan_past(&buffers, " len "))
		log_unset(&fact, LOG_LENGTH);
	if (level_of(call) != UCX_DEBUG)
		line_tell(call, &fact);
}

static void on_verbs(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, PART_STATUS);
	uint64_t status;

	/* A backtrace may quote the source of this very message. */
	if (level_of(call) == UCX_DEBUG ||
	    !words_find_status(record_text(&call->record, LOG_WORDS), &status))
		return;
	log_set(&fact, LOG_STATUS, status);
	/* Its "send" is any request of the send queue. */
	if (call->variant)
		log_set_text(&fact, LOG_WORK, words_name_work(line_message(call)));
	line_tell(call, &fact);
}

/* Some messages say what they tried, and name no call. */
static const char *call_behind(struct span message)
{
	static const struct {
		const char *verb, *object, *call;
	} tries[] = {
		{ "ailed to create ", " QP", "ibv_create_qp" },
		{ "ailed to modify ", " QP", "ibv_modify_qp" },
		{ "error modifying ", " to ", "ibv_modify_qp" },
		{ "error connecting ", "QP", "ibv_modify_qp" },
	};

	if (words_find_call(message).length)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tries); i++)
		if (span_has(message, tries[i].verb) && span_has(message, tries[i].object))
			return tries[i].call;
	return NULL;
}

static void on_error(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_REFUSAL, PART_STATUS);
	struct span message = line_message(call);

	if (level_of(call) > UCX_ERROR)
		return;
	log_set_text(&fact, LOG_CALL, call_behind(message));
	if ((log_has(&fact, LOG_CALL) || span_has(message, " failed") ||
	     span_has(message, " returned ")) &&
	    line_read_refusal(call, &fact))
		line_tell(call, &fact);
	else
		log_complaint(call->origin, &fact, call->record.event);
}

static void on_async(const struct driver_call *call)
{
	line_tell_async(call, fact_of(call, LOG_ASYNC, PART_STATUS));
}

#define REQUEST(type) type " QP {qpn:x} wqe[{index:d}]:"
#define PEER "dlid={peer_lid:d} ", " rlid {peer_lid:D}", " dgid={peer_gid:s}", " dgid {peer_gid:s}"
#define VERBS DETAILS("qpn {qpn:x} ", "vendor_err {vendor_err:x}", "with error on {device:s}/")

static const struct driver_event events[] = {
	EVENT("ucx_completion", LAYOUTS("(synd {syndrome:x} vend {vendor_err:X}"), on_direct,
	      PART_STATUS,
	      DETAILS(" on {device:s}:{}", " QP {qpn:x} wqe[{index:d}]", ") opcode {work:r}")),
	EVENT("ucx_request",
	      LAYOUTS(REQUEST("RC"), REQUEST("DCI"), REQUEST("DC"), REQUEST("UD"), REQUEST("SRQ")),
	      on_direct, PART_REQUEST,
	      DETAILS("wqe[{}]: opcode {work:r}", "wqe[{}]: {work:r}",
		      "[rva {remote_addr:x} rkey {rkey:x}]",
		      "[va {addr:x} len {length:d} lkey {lkey:x}]", "[inl len {length:d}]",
		      "[rqpn {peer_qpn:X}", PEER)),
	EVENT("ucx_send_completion",
	      LAYOUTS("send completion with error{words:r}", "Send completion with error{words:r}",
		      "send completion[{}] with error{words:r}"),
	      on_verbs, VERBS),
	EVENT("ucx_receive_completion",
	      LAYOUTS("Receive completion with error{words:r}",
		      "receive completion[{}] with error{words:r}"),
	      on_verbs, true, VERBS),
	EVENT("ucx_peer", LAYOUTS("[rqpn {peer_qpn:x} dlid="), on_direct, PART_SEQUEL,
	      DETAILS(PEER)),
	EVENT("ucx_async", LAYOUTS("IB Async event on {device:s}: {words:r}"), on_async,
	      DETAILS(" QPN {qpn:x}")),
	EVENT("ucx_error",
	      LAYOUTS("UCX ERROR ", "UCX FATAL ", "Fatal: ibv_", "Fatal: mlx5dv_",
		      "Fatal: UD endpoint 0x", "ibv_reg_mr(address=0x{}) failed"),
	      on_error, .flags = EVENT_GENERAL,
	      DETAILS("(address={addr:p}, length={length:d}", "(current: {memlock_kib:d} kbytes",
		      "ERROR {device:s}: ibv_", "ERROR {device:s}: mlx5dv_",
		      " on {device:s} failed", "failed on {device:s},", " dgid={peer_gid:s}",
		      "QP to {to:e 1=INIT 2=RTR 3=RTS}")),
	EVENT("ucx_info",
	      LAYOUTS("UCX WARN ", "UCX DIAG ", "UCX INFO ", "UCX DEBUG ", "UCX TRACE "),
	      line_ignore, .flags = EVENT_GENERAL),
	{ 0 },
};

const struct driver ucx_log_driver = LOG_DRIVER(.events = events);
