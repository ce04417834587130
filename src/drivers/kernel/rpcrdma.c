/*
 * The NFS/RDMA client. docs/guides/nfs.md has the five eras of its events; each is told by the
 * fields that an event has, since stable and enterprise kernels mix them.
 */
#include "drivers/driver.h"
#include "drivers/kernel/rpc.h"
#include "model/call/call.h"
#include "model/completion/completion.h"
#include "model/connection/transport.h"
#include "model/region/fastreg.h"

enum {
	TASK,
	CLIENT,
	MR,
	MR_ID,
	CQ_ID,
	COMPLETION_ID,
	NENTS,
	POSITION,
	LENGTH,
	OFFSET,
	HANDLE,
	XID,
	STATUS,
	VENDOR,
	RC,
	COUNT,
	ADDRESS,
	PORT
};

static const char *const fields[] = {
	[TASK] = "task_id",
	[CLIENT] = "client_id",
	[MR] = "mr",
	[MR_ID] = "mr_id",
	[CQ_ID] = "cq_id",
	[COMPLETION_ID] = "completion_id",
	[NENTS] = "nents",
	[POSITION] = "pos",
	[LENGTH] = "length",
	[OFFSET] = "offset",
	[HANDLE] = "handle",
	[XID] = "xid",
	[STATUS] = "status",
	[VENDOR] = "vendor_err",
	[RC] = "rc",
	[COUNT] = "count",
	[ADDRESS] = "addr",
	[PORT] = "port",
	NULL,
};

#define CALL RPC_CALL
#define BY_ID "mr.id={mr_id:d}"
#define BY_POINTER "mr={mr:p}"
#define WINDOW "{length:d}@{offset:x}:{handle:K}"
#define RESULT "({status:d}/{vendor_err:x})"

static const char *const region_layouts[] = {
	CALL " " BY_ID " nents={nents:d} " WINDOW,
	BY_ID " nents={nents:d} " WINDOW,
	BY_POINTER " " WINDOW,
	NULL,
};

static const char *const chunk_layouts[] = {
	CALL " " WINDOW,
	CALL " pos={pos:d} " WINDOW,
	CALL " " BY_POINTER " " WINDOW,
	CALL " " BY_POINTER " pos={pos:d} " WINDOW,
	NULL,
};

static const char *const region_completion_layouts[] = {
	"cq.id={cq_id:d} mr.id={completion_id:d} {}" RESULT,
	"cq.id={cq_id:d} cid={completion_id:d} {}" RESULT,
	BY_ID ": {}" RESULT,
	BY_POINTER "{}" RESULT,
	NULL,
};

static const char *const name_layouts[] = { BY_ID, BY_POINTER, NULL };

struct driver_state {
	/* For each CPU, the task that is handling a reply there, or 0. */
	int32_t reply_handler[TRACE_MAX_CPUS];
	struct io_source *answered; /* last, if its peer is not known */
	int32_t answered_by;
	bool sees_receives;
	bool chunks_name_regions; /* so each can begin a use, as up to 4.20 */
};

static ALWAYS_INLINE uint64_t call_of(const struct record *record)
{
	if (!record_has(record, TASK) || record_u32(record, CLIENT) == RPC_NO_CLIENT)
		return 0;
	return ((uint64_t)record_u32(record, CLIENT) + 1) << 32 | record_u32(record, TASK);
}

static ALWAYS_INLINE struct mr_name name_of(const struct record *record)
{
	if (record_has(record, MR_ID) || record_has(record, COMPLETION_ID))
		return (struct mr_name){ MR_BY_ID, record_u32(record, record_has(record, MR_ID)
									      ? MR_ID
									      : COMPLETION_ID) };
	if (record_number(record, MR))
		return (struct mr_name){ MR_BY_POINTER, record_number(record, MR) };
	return (struct mr_name){ MR_BY_KEY_ALONE, 0 };
}

static struct object object_of(const struct record *record)
{
	struct mr_name name = name_of(record);

	return (struct object){ .mr = name.id,
				.has = name.by == MR_BY_ID	  ? HAS_MR
				       : name.by == MR_BY_POINTER ? HAS_MR_POINTER
								  : 0 };
}

static int32_t *reply_handler(const struct driver_call *call)
{
	int32_t cpu = call->record.event->cpu;

	return &((struct driver_state *)call->state)
			->reply_handler[cpu < 0 ? 0 : cpu % TRACE_MAX_CPUS];
}

static bool inside_reply(const struct driver_call *call)
{
	return call->record.event->pid > 0 && *reply_handler(call) == call->record.event->pid;
}

static ALWAYS_INLINE struct mr_fact fact_of(const struct driver_call *call)
{
	const struct record *record = &call->record;

	return (struct mr_fact){
		.event = record->event,
		.family = "nfs",
		.name = name_of(record),
		.window = { record_u32(record, HANDLE), record_u32(record, LENGTH),
			    record_number(record, OFFSET) },
		.call = call_of(record),
		.offset_has_xid = record_has(record, MR_ID),
		.permanent =
			record_has(record, CLIENT) && record_u32(record, CLIENT) == RPC_NO_CLIENT,
	};
}

static void on_step(const struct driver_call *call)
{
	struct mr_fact fact = fact_of(call);

	fact.inside_reply = inside_reply(call);
	fastreg_step(call->origin, (enum mr_step)call->variant, &fact);
}

enum { MAP_BEFORE_5_0, MAP_OF_ANY_AGE };

/* Up to 4.20 the event came before the new window was stored. */
static void on_map(const struct driver_call *call)
{
	struct mr_fact fact = fact_of(call);

	fact.window_may_be_stale =
		call->variant == MAP_BEFORE_5_0 ||
		(record_has(&call->record, MR) && !fastreg_in(call->origin)->maps_are_current);
	/* With a placeholder for its pointer, a lagging map may hold nothing of its region. */
	if (fact.name.by == MR_BY_KEY_ALONE && fact.window_may_be_stale &&
	    (!fact.window.length || ((struct driver_state *)call->state)->chunks_name_regions))
		return;
	fastreg_step(call->origin, STEP_MAP, &fact);
}

static void on_chunk(const struct driver_call *call)
{
	struct mr_fact fact = fact_of(call);

	fact.window_may_be_stale = record_has(&call->record, MR);
	((struct driver_state *)call->state)->chunks_name_regions |= fact.window_may_be_stale;
	fastreg_advertised(call->origin, &fact);
}

static void on_discard(const struct driver_call *call)
{
	struct mr_fact fact = fact_of(call);

	if (fact.name.by == MR_BY_KEY_ALONE) {
		const struct mr *mr = fastreg_find_key(fastreg_in(call->origin), fact.window.key);

		fact.name = mr ? mr->name : fact.name;
	}
	fastreg_named_step(call->origin, STEP_BREAK, fact.name, fact.event, "being discarded");
}

enum { WORK_REGISTRATION, WORK_INVALIDATION, WORK_SEND, WORK_RECEIVE };

static OUT_OF_LINE void report_failure(const struct driver_call *call, const char *work,
				       const struct mr *mr)
{
	const struct record *record = &call->record;
	const struct completion_fact fact = {
		.event = record->event,
		.work = work,
		.status = record_u32(record, STATUS),
		.vendor_code = record_u32(record, VENDOR),
		.object = object_of(record),
		.region = mr ? &mr->use : NULL,
		.region_has_event = true,
	};

	if (fact.status == WC_FLUSH) {
		transport_flushed(call->origin, record->event,
				  call->variant == WORK_INVALIDATION || (mr && !mr->use.permanent));
		return;
	}
	completion_failed(call->origin, &fact);
	transport_failing(call->origin, record->event, work, wc_status_name(fact.status));
}

static const char *const work_names[] = { "A registration", "A local invalidation", "A send",
					  "A receive" };

static void on_region_completion(const struct driver_call *call)
{
	const struct record *record = &call->record;

	*reply_handler(call) = 0;
	if (likely(!record_u32(record, STATUS))) {
		if (call->variant == WORK_INVALIDATION)
			fastreg_named_step(call->origin, STEP_INVALIDATED, name_of(record),
					   record->event, "local invalidation completed");
		return;
	}
	report_failure(call, work_names[call->variant],
		       fastreg_named_step(call->origin, STEP_BREAK, name_of(record), record->event,
					  "its work request failed"));
}

static void on_completion(const struct driver_call *call)
{
	*reply_handler(call) = 0;
	((struct driver_state *)call->state)->sees_receives |= call->variant == WORK_RECEIVE;
	if (unlikely(record_u32(&call->record, STATUS)))
		report_failure(call, work_names[call->variant], NULL);
	else if (call->variant == WORK_SEND && record_has(&call->record, CQ_ID))
		io_delivered(call->origin, call->record.event,
			     rpc_send_name(record_u32(&call->record, CQ_ID),
					   record_u32(&call->record, COMPLETION_ID)));
}

static void take_reply(const struct driver_call *call)
{
	struct driver_state *state = call->state;
	const struct record *record = &call->record;
	struct io_fact fact =
		rpc_fact(record->event, record_u32(record, CLIENT), record_u32(record, TASK));
	struct io_source *source = io_source_of(call->origin, CLIENT_RPC, fact.source);

	fact.xid = record_u32(record, XID);
	*reply_handler(call) = state->answered_by = record->event->pid;
	state->answered = io_source_knows_peer(call->origin, source) ? NULL : source;
	io_replied(call->origin, &fact);
}

/* No event of a call names its server, but the one that follows its reply does. */
static void learn_peer(const struct driver_call *call)
{
	struct driver_state *state = call->state;
	const struct record *record = &call->record;

	if (likely(!state->answered) || state->answered_by != record->event->pid ||
	    !record_has(record, ADDRESS))
		return;

	const struct address peer =
		rpc_peer_address(record_text(record, ADDRESS), record_text(record, PORT));

	io_source_bind(state->answered, route_guess(call->origin, &nfs_protocol, &peer));
	state->answered = NULL;
}

static void on_call_news(const struct driver_call *call)
{
	if (call->variant == CALL_ANSWERED)
		take_reply(call);
	fastreg_call(call->origin, call_of(&call->record), (enum call_news)call->variant,
		     call->record.event);
}

/* Newer kernels post receives as the last thing that the reply's handler does. */
static void on_post_receives(const struct driver_call *call)
{
	if (inside_reply(call) && ((struct driver_state *)call->state)->sees_receives)
		call->origin->seen |= SEES_REPLY_END;
	if (inside_reply(call))
		learn_peer(call);
	*reply_handler(call) = 0;
}

static void on_failure(const struct driver_call *call)
{
	const struct record *record = &call->record;
	struct failure_fact fact = {
		.event = record->event,
		.call = (enum failed_call)call->variant,
		.error = record_int(record, record_has(record, RC) ? RC : STATUS),
		.object = object_of(record),
	};

	if (fact.call == FAILED_ALLOCATION && call->origin->seen & SEES_ALLOCATION)
		return; /* the core has reported it */
	if (fact.call == FAILED_ALLOCATION)
		fact.object = (struct object){ 0 };
	if (fact.call == FAILED_POST_SEND || fact.call == FAILED_POST_INVALIDATION) {
		if (!fact.error)
			return; /* some kernels log every such post */
		fastreg_call(call->origin, call_of(record), CALL_NOT_POSTED, record->event);
	}
	call_failed(call->origin, &fact);
}

static void on_pool_empty(const struct driver_call *call)
{
	region_totals(call->origin)->pool.waits++;
}

static void on_pool_refill(const struct driver_call *call)
{
	if (record_u32(&call->record, COUNT))
		region_totals(call->origin)->pool.refills++;
	else if (!(call->origin->seen & SEES_ALLOCATION))
		call_failed(call->origin, &(struct failure_fact){ .event = call->record.event,
								  .call = FAILED_POOL_REFILL });
}

static const char *const any_completion_layouts[] = {
	"cq.id={cq_id:d} cid={completion_id:d} {}" RESULT, "{}" RESULT, NULL
};
static const char *const post_invalidation_layouts[] = { CALL " status={status:d}",
							 "{}status={status:d}", NULL };
static const char *const anything[] = { "", NULL };

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("xprtrdma_mr_map",         region_layouts, on_map, MAP_OF_ANY_AGE, .flags = EVENT_PER_IO, .sight = SEES_NFS),
	EVENT("xprtrdma_dma_map",        region_layouts, on_map, MAP_BEFORE_5_0, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_mr_fastreg",     region_layouts, on_step, STEP_POST, .flags = EVENT_PER_IO, .sight = SEES_POST),
	EVENT("xprtrdma_mr_localinv",    region_layouts, on_step, STEP_LOCAL_INVALIDATE,
	      .flags = EVENT_PER_IO, .sight = SEES_LOCAL_INVALIDATION),
	EVENT("xprtrdma_localinv",       region_layouts, on_step, STEP_LOCAL_INVALIDATE, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_mr_reminv",      region_layouts, on_step, STEP_REMOTE_INVALIDATE,
	      .flags = EVENT_PER_IO, .sight = SEES_REMOTE_INVALIDATION),
	EVENT("xprtrdma_mr_remoteinv",   region_layouts, on_step, STEP_REMOTE_INVALIDATE, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_remoteinv",      region_layouts, on_step, STEP_REMOTE_INVALIDATE, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_mr_unmap",       region_layouts, on_step, STEP_UNMAP, .flags = EVENT_PER_IO, .sight = SEES_UNMAP),
	EVENT("xprtrdma_dma_unmap",      region_layouts, on_step, STEP_UNMAP, .flags = EVENT_PER_IO, .sight = SEES_UNMAP),
	EVENT("xprtrdma_mr_recycle",     region_layouts, on_discard),
	EVENT("xprtrdma_recover_mr",     region_layouts, on_discard),

	EVENT("xprtrdma_chunk_read",     chunk_layouts, on_chunk, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_chunk_write",    chunk_layouts, on_chunk, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_chunk_reply",    chunk_layouts, on_chunk, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_read_chunk",     chunk_layouts, on_chunk, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_write_chunk",    chunk_layouts, on_chunk, .flags = EVENT_PER_IO),
	EVENT("xprtrdma_reply_chunk",    chunk_layouts, on_chunk, .flags = EVENT_PER_IO),

	EVENT("xprtrdma_wc_fastreg",     region_completion_layouts, on_region_completion, WORK_REGISTRATION, .flags = EVENT_PER_IO_WITH_STATUS),
	EVENT("xprtrdma_wc_li",          region_completion_layouts, on_region_completion, WORK_INVALIDATION,
	      .flags = EVENT_PER_IO_WITH_STATUS, .sight = SEES_LINK_DONE),
	EVENT("xprtrdma_wc_li_wake",     region_completion_layouts, on_region_completion, WORK_INVALIDATION,
	      .flags = EVENT_PER_IO_WITH_STATUS, .sight = SEES_UNANSWERED_DONE),
	EVENT("xprtrdma_wc_li_done",     region_completion_layouts, on_region_completion, WORK_INVALIDATION,
	      .flags = EVENT_PER_IO_WITH_STATUS, .sight = SEES_LAST_DONE),
	EVENT("xprtrdma_wc_send",        any_completion_layouts, on_completion, WORK_SEND, .flags = EVENT_PER_IO_WITH_STATUS),
	EVENT("xprtrdma_wc_receive",     any_completion_layouts, on_completion, WORK_RECEIVE, .flags = EVENT_PER_IO_WITH_STATUS),

	EVENT("xprtrdma_reply",          LAYOUTS(CALL " xid={xid:x}"), on_call_news, CALL_ANSWERED,
	      .flags = EVENT_PER_IO, .sight = SEES_REPLY),
	EVENT("xprtrdma_mrs_zap",        LAYOUTS(CALL), on_call_news, CALL_ABANDONED),
	EVENT("xprtrdma_marshal_failed", LAYOUTS(CALL " xid={xid:x}"), on_call_news, CALL_NOT_BUILT),
	EVENT("xprtrdma_post_recvs",     LAYOUTS(RPC_PEER, ""), on_post_receives, .flags = EVENT_PER_IO),

	EVENT("xprtrdma_frwr_sgerr",     name_layouts, on_failure, FAILED_DMA_MAP),
	EVENT("xprtrdma_frwr_maperr",    name_layouts, on_failure, FAILED_PAGE_LIST),
	EVENT("xprtrdma_frwr_dereg",     LAYOUTS(BY_ID " {}rc={rc:d}", BY_POINTER "{}rc={rc:d}"), on_failure, FAILED_DESTRUCTION),
	/* It reads through a NULL pointer when it fires, from 5.7 on. */
	EVENT("xprtrdma_frwr_alloc",     LAYOUTS("{}rc={rc:d}"), on_failure, FAILED_ALLOCATION, EVENT_DANGEROUS),
	EVENT("xprtrdma_post_send_err",  LAYOUTS(CALL " {}rc={rc:d}"), on_failure, FAILED_POST_SEND),
	EVENT("xprtrdma_post_linv_err",  post_invalidation_layouts, on_failure, FAILED_POST_INVALIDATION),
	EVENT("xprtrdma_post_linv",      post_invalidation_layouts, on_failure, FAILED_POST_INVALIDATION, .flags = EVENT_PER_IO),

	EVENT("xprtrdma_nomrs_err",      anything, on_pool_empty),
	EVENT("xprtrdma_nomrs",          anything, on_pool_empty),
	EVENT("xprtrdma_createmrs",      LAYOUTS("{}created {count:d} MR"), on_pool_refill),
	{ 0 },
};
/* clang-format on */

const struct driver rpcrdma_driver = {
	.family = "nfs",
	.title = "NFS/RDMA regions",
	.module = "rpcrdma",
	.system = "rpcrdma",
	.fields = fields,
	.events = events,
	/* No pattern here may match xprtrdma_frwr_alloc. */
	.trace_cmd_events =
		"-e 'xprtrdma_mr*' -e 'xprtrdma_wc_*' -e 'xprtrdma_*chunk*' -e 'xprtrdma_*inv' -e "
		"'xprtrdma_dma_*' -e 'xprtrdma_re*' -e 'xprtrdma_*err' -e "
		"xprtrdma_marshal_failed -e xprtrdma_createmrs -e xprtrdma_post_recvs -e "
		"xprtrdma_frwr_dereg -e xprtrdma_nomrs",
	.state_size = sizeof(struct driver_state),
};
