/* perftest's lines, and those of rdma-core's pingpong programs, which are much the same. */
#include <arpa/inet.h>

#include "drivers/log/line.h"
#include "drivers/log/words.h"

enum { MOST_RUNS = 4096, MOST_QPS = 1024 };

/* What the header of one run says. */
struct run {
	struct log_fact test;
	VECTOR(uint32_t) qpns;
	VECTOR(struct log_fact) peers; /* in the same order */
	bool last_was_peer;
	bool has_table;
	bool is_over;
	/* In a file the header comes last, since standard output is buffered. */
	uint64_t waiting_failure;
};

struct runs {
	struct map by_tag;
};

static struct log_fact fact_of(const struct driver_call *call, enum log_kind kind, unsigned parts)
{
	return line_fact(call, "perftest", kind, parts);
}

static struct run *run_of(const struct driver_call *call)
{
	struct map *runs = &((struct runs *)call->state)->by_tag;
	uint64_t tag = runs->count < MOST_RUNS ? fact_of(call, LOG_COMPLETION, 0).tag : 0;
	struct run *run = map_get(runs, tag, 0);

	if (!run)
		map_put(runs, tag, 0, run = xcalloc(1, sizeof(*run)));
	return run;
}

/* False if the header cannot be that failure's. */
static bool fill_in(const struct run *run, struct log_fact *failure)
{
	size_t qp = 0;

	if (run->is_over || (!run->qpns.count && !run->test.has))
		return false;
	while (log_has(failure, LOG_QPN) && qp < run->qpns.count &&
	       run->qpns.items[qp] != failure->of[LOG_QPN])
		qp++;
	if (qp && qp == run->qpns.count)
		return false;
	log_fill_in(failure, &run->test);
	if (qp >= run->peers.count || !run->qpns.count)
		return true;

	struct log_fact peer = run->peers.items[qp];

	if (run->qpns.count == 1)
		log_set(&peer, LOG_QPN, run->qpns.items[0]);
	else if (!log_has(failure, LOG_QPN))
		log_unset(&peer, LOG_PEER_QPN);
	log_fill_in(failure, &peer);
	return true;
}

static void fill_in_late(const struct origin *origin, struct run *run)
{
	struct log_fact *failure = log_recent(origin, run->waiting_failure);

	if (failure)
		fill_in(run, failure);
	run->waiting_failure = 0;
}

static void start_over(struct run *run)
{
	run->test = (struct log_fact){ 0 };
	run->qpns.count = run->peers.count = 0;
	run->has_table = run->is_over = false;
}

static void on_title(const struct driver_call *call)
{
	struct run *run = run_of(call);

	start_over(run);
	log_set_text(&run->test, LOG_WORK, words_name_work(line_message(call)));
}

static void on_device(const struct driver_call *call)
{
	line_set_name(call, &run_of(call)->test, LOG_DEVICE,
		      record_text(&call->record, LOG_DEVICE));
}

static void on_own_address(const struct driver_call *call)
{
	struct run *run = run_of(call);

	if (run->has_table)
		start_over(run);
	if (run->qpns.count < MOST_QPS)
		*vector_push(&run->qpns) = record_u32(&call->record, LOG_QPN);
	run->last_was_peer = false;
}

static void on_peer_address(const struct driver_call *call)
{
	struct run *run = run_of(call);

	if ((run->last_was_peer = run->peers.count < MOST_QPS))
		*vector_push(&run->peers) = fact_of(call, LOG_COMPLETION, 0);
}

/* Sixteen bytes in decimal, for the address above. */
static void on_gid(const struct driver_call *call)
{
	struct scan scan = scan_of(record_text(&call->record, LOG_WORDS));
	struct run *run = run_of(call);
	char text[INET6_ADDRSTRLEN];
	uint8_t gid[16];
	uint64_t byte;

	for (size_t i = 0; i < sizeof(gid); i++) {
		if ((i && !scan_char(&scan, ':')) || !scan_decimal(&scan, &byte))
			return;
		gid[i] = (uint8_t)byte;
	}
	if (run->last_was_peer && run->peers.count && inet_ntop(AF_INET6, gid, text, sizeof(text)))
		line_set_name(call, &run->peers.items[run->peers.count - 1], LOG_PEER_GID,
			      span_of(text));
}

static void on_table(const struct driver_call *call)
{
	struct run *run = run_of(call);

	fill_in_late(call->origin, run);
	run->has_table = true;
}

/* Only a run that succeeds closes its table. */
static void on_rule(const struct driver_call *call)
{
	struct run *run = run_of(call);

	run->is_over = run->has_table;
}

static void on_side(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, PART_REQUEST);

	if (span_has(line_message(call), "at server"))
		log_set_text(&fact, LOG_WORK, words_name_work(span_of("receive")));
	line_tell(call, &fact);
}

static void on_status(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, PART_STATUS);
	uint64_t serial = line_tell(call, &fact);
	struct run *run = run_of(call);

	if (serial && !fill_in(run, log_recent(call->origin, serial)))
		run->waiting_failure = serial;
}

static void on_counts(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, LOG_COMPLETION, PART_SEQUEL);

	line_tell(call, &fact);
}

enum {
	REG_MR,
	ALLOC_PD,
	CREATE_CQ,
	CREATE_SRQ,
	CREATE_QP,
	CREATE_AH,
	MODIFY_QP,
	POST_SEND,
	POST_RECV
};

static void on_refusal(const struct driver_call *call)
{
	static const char *const calls[] = {
		[REG_MR] = "ibv_reg_mr",       [ALLOC_PD] = "ibv_alloc_pd",
		[CREATE_CQ] = "ibv_create_cq", [CREATE_SRQ] = "ibv_create_srq",
		[CREATE_QP] = "ibv_create_qp", [CREATE_AH] = "ibv_create_ah",
		[MODIFY_QP] = "ibv_modify_qp", [POST_SEND] = "ibv_post_send",
		[POST_RECV] = "ibv_post_recv",
	};
	struct log_fact fact = fact_of(call, LOG_REFUSAL, PART_STATUS);
	const struct run *run = run_of(call);

	line_set_name(call, &fact, LOG_CALL, span_of(calls[call->variant]));
	line_read_refusal(call, &fact);
	if (!run->is_over)
		log_set_text(&fact, LOG_DEVICE, log_text(&run->test, LOG_DEVICE));
	line_tell(call, &fact);
}

static void finish(struct origin *origin, void *state)
{
	struct run *run;

	map_for_each(run, &((struct runs *)state)->by_tag)
		fill_in_late(origin, run);
}

static void free_run(void *state)
{
	struct run *run = state;

	free(run->qpns.items);
	free(run->peers.items);
	free(run);
}

static void release(void *state)
{
	map_free(&((struct runs *)state)->by_tag, free_run);
}

#define REFUSAL(name, call, ...)                                        \
	EVENT("perftest_" name, LAYOUTS(__VA_ARGS__), on_refusal, call, \
	      DETAILS("error={errno:d}", " err={errno:d}"))
#define TO_STATE "to {to:e 1=INIT 2=RTR 3=RTS}"

static const struct driver_event events[] = {
	EVENT("perftest_title",
	      LAYOUTS("RDMA_Write{} Test", "RDMA_Read {} Test", "Send BW Test", "Send Latency Test",
		      "Send Bidirectional BW Test", "Atomic FETCH_AND_ADD {} Test",
		      "Atomic CMP_AND_SWAP {} Test"),
	      on_title),
	EVENT("perftest_device", LAYOUTS("Dual-port : {} Device : {device:s}"), on_device),
	EVENT("perftest_address", LAYOUTS("local address: LID {} QPN {qpn:x}"), on_own_address),
	EVENT("perftest_peer", LAYOUTS("remote address: LID {peer_lid:x}{} QPN {peer_qpn:x}"),
	      on_peer_address, DETAILS(" RKey {rkey:x} ", ", GID {peer_gid:s}")),
	EVENT("perftest_gid", LAYOUTS("GID: {words:r}"), on_gid,
	      .flags = EVENT_NOT_RDMA | EVENT_GENERAL),
	EVENT("perftest_table", LAYOUTS("#bytes #iterations"), on_table, .flags = EVENT_NOT_RDMA),
	EVENT("perftest_rule",
	      LAYOUTS("-------------------------------------------"
		      "--------------------------------------------"),
	      on_rule, .flags = EVENT_NOT_RDMA | EVENT_GENERAL),
	EVENT("perftest_side",
	      LAYOUTS("Completion with error at client{words:r}",
		      "Completion with error at server{words:r}"),
	      on_side, .flags = EVENT_SHORT),
	EVENT("perftest_completion",
	      LAYOUTS("Failed status {status:d}: wr_id",
		      "Failed status {status:d}: qp_num {qpn:d} ",
		      "Failed status-{} ({status:d}): wr_id",
		      "Failed status {} ({status:d}) for wr_id"),
	      on_status, DETAILS("syndrom {vendor_err:x}")),
	EVENT("perftest_counts", LAYOUTS("scnt={}, ccnt={completed:d}"), on_counts,
	      .flags = EVENT_NOT_RDMA),
	REFUSAL("reg_mr", REG_MR, "Couldn't allocate MR", "Couldn't register MR"),
	REFUSAL("alloc_pd", ALLOC_PD, "Couldn't allocate PD"),
	REFUSAL("create_cq", CREATE_CQ, "Couldn't create CQ", "Couldn't create a receiver CQ"),
	REFUSAL("create_srq", CREATE_SRQ, "Couldn't create SRQ"),
	REFUSAL("create_qp", CREATE_QP, "Unable to create QP", "Couldn't create QP",
		"Couldn't create rdma QP"),
	REFUSAL("create_ah", CREATE_AH, "Failed to create AH"),
	REFUSAL("modify_qp", MODIFY_QP, "Failed to modify QP " TO_STATE,
		"Failed to modify QP {} " TO_STATE),
	REFUSAL("post_send", POST_SEND, "Couldn't post send"),
	REFUSAL("post_recv", POST_RECV, "Couldn't post recv", "Couldn't post receive"),
	{ 0 },
};

const struct driver perftest_log_driver =
	LOG_DRIVER(.events = events, .state_size = sizeof(struct runs), .finish = finish,
		   .release = release);
