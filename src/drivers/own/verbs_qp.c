/* The events on queue pairs of our own libibverbs tracer, in src/verbs. */
#include "drivers/own/verbs_domain.h"
#include "model/qp/qp.h"
#include "model/qp/request.h"

enum {
	PROC,
	DEV,
	QPN,
	PD,
	SRQ,
	SRQ_PD,
	TYPE,
	STATE,
	ACCESS,
	PORT,
	LID,
	GID,
	PSN,
	DEST_QPN,
	DEST_LID,
	DEST_GID,
	DEST_PSN,
	TIMEOUT,
	RETRY_CNT,
	RNR_RETRY,
	MIN_RNR_TIMER,
	EMPTY_SINCE,
	PD_HANDLE,
	PD_IMPORTED
};

static const char *const fields[] = {
	"proc",		 "dev",		"qpn",	     "pd",	    "srq",
	"srq_pd",	 "type",	"state",     "access",	    "port",
	"lid",		 "gid",		"psn",	     "dest_qpn",    "dest_lid",
	"dest_gid",	 "dest_psn",	"timeout",   "retry_cnt",   "rnr_retry",
	"min_rnr_timer", "empty_since", "pd_handle", "pd_imported", NULL,
};

/* From enum ibv_qp_type and enum ibv_qp_state. */
enum { TYPE_RC = 2, TYPE_XRC_SEND = 9, TYPE_DRIVER = 0xff, STATE_RTR = 2, STATE_SQD = 4 };

static const char *gid_of(const struct driver_call *call, int field)
{
	return span_is(record_text(&call->record, field), "-") ? NULL : driver_intern(call, field);
}

static void on_change(const struct driver_call *call)
{
	const struct record *record = &call->record;
	uint32_t type = record_u32(record, TYPE), state = record_u32(record, STATE);

	program_met(call->origin, record_int(record, PROC));
	endpoint_changed(
		call->origin, record->event,
		&(struct qp_setup){
			.device = driver_intern(call, DEV),
			.process = record_int(record, PROC),
			.domain = verbs_domain(record, PROC, PD, PD_HANDLE),
			.shared_queue = record_number(record, SRQ),
			.shared_domain = { record_number(record, SRQ_PD),
					   .process = record_int(record, PROC) },
			.reliable = type == TYPE_RC || type == TYPE_XRC_SEND,
			.is_drivers_own = type == TYPE_DRIVER,
			.ready = state >= STATE_RTR && state <= STATE_SQD,
			.access = record_u32(record, ACCESS),
			.port = record_u32(record, PORT),
			.own = { record_u32(record, QPN), record_u32(record, LID),
				 gid_of(call, GID), record_u32(record, PSN) },
			.peer = { record_u32(record, DEST_QPN), record_u32(record, DEST_LID),
				  gid_of(call, DEST_GID), record_u32(record, DEST_PSN) },
			.timeout_code = record_u32(record, TIMEOUT),
			.retries = record_u32(record, RETRY_CNT),
			.rnr_retries = record_u32(record, RNR_RETRY),
			.rnr_timer_code = record_u32(record, MIN_RNR_TIMER),
		});
}

static void on_destroy(const struct driver_call *call)
{
	endpoint_destroyed(call->origin, driver_intern(call, DEV), record_u32(&call->record, QPN));
}

static void on_refill(const struct driver_call *call)
{
	const struct record *record = &call->record;

	endpoint_refilled(call->origin, record->event, record_int(record, PROC),
			  record_u32(record, QPN), record_number(record, SRQ),
			  record_number(record, EMPTY_SINCE));
}

static void on_async(const struct driver_call *call)
{
	/* By enum ibv_event_type. The others are routine. */
	enum { PORT_IS_UP = 9, PORT_IS_DOWN = 10 };
	static const char *const errors[] = {
		[0] = "a completion queue has overflowed or failed (IBV_EVENT_CQ_ERR)",
		[1] = "a QP has failed (IBV_EVENT_QP_FATAL)",
		[2] = "a peer sent an invalid request (IBV_EVENT_QP_REQ_ERR)",
		[3] = "a peer's request had a wrong key, range or access (IBV_EVENT_QP_ACCESS_ERR)",
		[8] = "it has failed (IBV_EVENT_DEVICE_FATAL)",
		[14] = "a shared receive queue has failed (IBV_EVENT_SRQ_ERR)",
	};
	const struct record *record = &call->record;
	uint32_t type = record_u32(record, TYPE), qpn = record_u32(record, QPN);

	if (type == PORT_IS_UP || type == PORT_IS_DOWN)
		request_port_changed(call->origin, record->event, driver_intern(call, DEV),
				     record_u32(record, PORT), type == PORT_IS_UP);
	if (type < ARRAY_SIZE(errors) && errors[type])
		request_device_error(call->origin, record->event,
				     &(struct object){ .has = HAS_PID | (qpn ? HAS_QPN : 0),
						       .qpn = qpn,
						       .pid = record_int(record, PROC),
						       .device = driver_intern(call, DEV) },
				     errors[type]);
}

#define OWNER "proc={proc:d} dev={dev:s} "
#define SETUP                                                                                      \
	OWNER "qpn={qpn:x} pd={pd:x} srq={srq:x} srq_pd={srq_pd:x} type={type:d} state={state:d} " \
	      "access={access:x} port={port:d} lid={lid:d} gid={gid:s} psn={psn:x} "               \
	      "dest_qpn={dest_qpn:x} dest_lid={dest_lid:d} dest_gid={dest_gid:s} "                 \
	      "dest_psn={dest_psn:x} timeout={timeout:d} retry_cnt={retry_cnt:d} "                 \
	      "rnr_retry={rnr_retry:d} min_rnr_timer={min_rnr_timer:D}"

static const struct driver_event events[] = {
	EVENT("verbs_qp", LAYOUTS(SETUP DOMAIN_HANDLE, SETUP), on_change),
	EVENT("verbs_qp_destroy", LAYOUTS(OWNER "qpn={qpn:X}"), on_destroy),
	EVENT("verbs_refill", LAYOUTS(OWNER "qpn={qpn:x} srq={srq:x} empty_since={empty_since:D}"),
	      on_refill),
	EVENT("verbs_async",
	      LAYOUTS(OWNER "type={type:d} qpn={qpn:x} port={port:d}",
		      OWNER "type={type:d} qpn={qpn:X}"),
	      on_async),
	{ 0 },
};

const struct driver verbs_qp_driver = {
	.system = "verbs",
	.fields = fields,
	.events = events,
};
