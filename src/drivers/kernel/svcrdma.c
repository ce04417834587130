/* The NFS/RDMA server: its send queue, its failed completions, and the client's key in each. */
#include "drivers/driver.h"
#include "model/completion/foreign_key.h"
#include "model/connection/transport.h"
#include "model/io/send_queue.h"

enum { CQ_ID, COMPLETION_ID, SEGMENT, LENGTH, OFFSET, HANDLE, STATUS, VENDOR, AVAILABLE, DEPTH };

static const char *const fields[] = {
	[CQ_ID] = "cq_id",
	[COMPLETION_ID] = "completion_id",
	[SEGMENT] = "segno",
	[LENGTH] = "length",
	[OFFSET] = "offset",
	[HANDLE] = "handle",
	[STATUS] = "status",
	[VENDOR] = "vendor_err",
	[AVAILABLE] = "avail",
	[DEPTH] = "depth",
	NULL,
};

/* Some events print cq_id=, and others cq.id=. */
#define COMPLETION "cq{}id={cq_id:d} cid={completion_id:d}"
#define RESULT "({status:d}/{vendor_err:x})"

enum { WORK_READ, WORK_WRITE, WORK_SEND, WORK_RECEIVE };

/* Both tables are caches: an entry that was pushed out only costs a finding its region. */
enum { THREADS = 512, POSTED = 4096 };

struct chunk {
	uint64_t owner; /* 0 if the entry is empty */
	uint32_t key;	/* of the first segment */
};

struct server_state {
	struct chunk decoded[THREADS][2]; /* by thread, for reads and for writes */
	struct chunk posted[POSTED];
};

static struct chunk *decoded_by(const struct driver_call *call)
{
	return &((struct server_state *)call->state)
			->decoded[(uint32_t)call->record.event->pid % THREADS][call->variant];
}

static uint64_t thread_of(const struct driver_call *call)
{
	return (uint64_t)(uint32_t)call->record.event->pid + 1;
}

static uint64_t completion_of(const struct record *record)
{
	return ((uint64_t)record_u32(record, CQ_ID) + 1) << 32 | record_u32(record, COMPLETION_ID);
}

static struct chunk *posted_as(const struct driver_call *call)
{
	uint32_t mixed =
		record_u32(&call->record, CQ_ID) * 613 + record_u32(&call->record, COMPLETION_ID);

	return &((struct server_state *)call->state)->posted[mixed % POSTED];
}

/* One thread decodes a call's segments and then posts the work on them. */
static void on_segment(const struct driver_call *call)
{
	if (!record_u32(&call->record, SEGMENT))
		*decoded_by(call) =
			(struct chunk){ thread_of(call), record_u32(&call->record, HANDLE) };
}

static void on_post(const struct driver_call *call)
{
	struct chunk *decoded = decoded_by(call);

	*posted_as(call) = (struct chunk){
		decoded->owner == thread_of(call) ? completion_of(&call->record) : 0, decoded->key
	};
	decoded->owner = 0;
}

static OUT_OF_LINE void report_failure(const struct driver_call *call)
{
	static const char *const work_names[] = { "The server's RDMA Read",
						  "The server's RDMA Write", "The server's send",
						  "The server's receive" };
	const struct record *record = &call->record;
	struct completion_fact fact = {
		.event = record->event,
		.work = work_names[call->variant],
		.status = record_u32(record, STATUS),
		.vendor_code = record_u32(record, VENDOR),
	};

	if (call->variant <= WORK_WRITE && posted_as(call)->owner == completion_of(record)) {
		fact.object = (struct object){ .has = HAS_KEY, .key = posted_as(call)->key };
		foreign_key_failed(call->origin, &fact);
	} else {
		completion_failed(call->origin, &fact);
	}
	transport_failing(call->origin, record->event, fact.work, wc_status_name(fact.status));
}

static void on_completion(const struct driver_call *call)
{
	uint32_t status = record_u32(&call->record, STATUS);

	if (unlikely(status != WC_SUCCESS) && status != WC_FLUSH)
		report_failure(call);
}

static void on_send_queue(const struct driver_call *call)
{
	const struct record *record = &call->record;

	send_queue_told(call->origin, (enum send_queue_news)call->variant,
			&(struct send_queue_fact){ record->event, record_int(record, AVAILABLE),
						   record_int(record, DEPTH),
						   record_int(record, STATUS) });
}

/* Before it comes the client's address, or in newer kernels the completion's name. */
#define ROOM "{}sc_sq_avail={avail:d}/"

static const char *const room_layouts[] = { ROOM "{depth:D}", NULL };
static const char *const segment_layouts[] = {
	COMPLETION " segno={segno:d} {length:d}@{offset:x}:{handle:K}",
	COMPLETION " segno={segno:d} position={} {length:d}@{offset:x}:{handle:K}",
	"{length:d}@{offset:x}:{handle:K}",
	"position={} {length:d}@{offset:x}:{handle:K}",
	NULL,
};
static const char *const post_layouts[] = { COMPLETION, NULL };
static const char *const failure_layouts[] = { COMPLETION " {}" RESULT, NULL };
/* Before 5.16 there was one event whatever the status. */
static const char *const completion_layouts[] = { COMPLETION " {}" RESULT, COMPLETION, "{}" RESULT,
						  NULL };

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("svcrdma_decode_rseg",      segment_layouts, on_segment, WORK_READ, EVENT_PER_IO),
	EVENT("svcrdma_decode_wseg",      segment_layouts, on_segment, WORK_WRITE, EVENT_PER_IO),
	EVENT("svcrdma_post_read_chunk",  post_layouts, on_post, WORK_READ, EVENT_PER_IO),
	EVENT("svcrdma_post_write_chunk", post_layouts, on_post, WORK_WRITE, EVENT_PER_IO),
	EVENT("svcrdma_post_reply_chunk", post_layouts, on_post, WORK_WRITE, EVENT_PER_IO),
	EVENT("svcrdma_wc_read_err",      failure_layouts, on_completion, WORK_READ),
	EVENT("svcrdma_wc_write_err",     failure_layouts, on_completion, WORK_WRITE),
	EVENT("svcrdma_wc_reply_err",     failure_layouts, on_completion, WORK_WRITE),
	EVENT("svcrdma_wc_send_err",      failure_layouts, on_completion, WORK_SEND),
	EVENT("svcrdma_wc_recv_err",      failure_layouts, on_completion, WORK_RECEIVE),
	EVENT("svcrdma_wc_read",          completion_layouts, on_completion, WORK_READ, EVENT_PER_IO_WITH_STATUS),
	EVENT("svcrdma_wc_write",         completion_layouts, on_completion, WORK_WRITE, EVENT_PER_IO_WITH_STATUS),
	EVENT("svcrdma_wc_send",          completion_layouts, on_completion, WORK_SEND, EVENT_PER_IO_WITH_STATUS),
	EVENT("svcrdma_wc_receive",       completion_layouts, on_completion, WORK_RECEIVE, EVENT_PER_IO_WITH_STATUS),
	EVENT("svcrdma_sq_full",          room_layouts, on_send_queue, SEND_QUEUE_FULL),
	EVENT("svcrdma_sq_retry",         room_layouts, on_send_queue, SEND_QUEUE_RETRY,
	      .sight = SEES_QUEUE_RETRY),
	EVENT("svcrdma_sq_post_err",      LAYOUTS(ROOM "{depth:d} status={status:D}"), on_send_queue,
	      SEND_QUEUE_REFUSED),
	{ 0 },
};
/* clang-format on */

const struct driver svcrdma_driver = {
	.family = "nfs",
	.system = "rpcrdma",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e 'svcrdma_wc_*' -e 'svcrdma_decode_*seg' -e 'svcrdma_post_*_chunk' "
			    "-e 'svcrdma_sq_*'",
	.state_size = sizeof(struct server_state),
};
