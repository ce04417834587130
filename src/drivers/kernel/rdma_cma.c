/* The connection manager's events, which every client in the kernel and in user space passes. */
#include "drivers/driver.h"
#include "model/connection/steps.h"

enum { SOURCE, DESTINATION, DEVICE, NAME, QPN, CM_EVENT, STATUS, RC };

static const char *const fields[] = {
	[SOURCE] = "srcaddr",
	[DESTINATION] = "dstaddr",
	[DEVICE] = "devname",
	[NAME] = "name",
	[QPN] = "qp_num",
	[CM_EVENT] = "event",
	[STATUS] = "status",
	[RC] = "rc",
	NULL,
};

/* False where the name is not known yet, as in a live view. */
static bool is_by_command(const struct driver_call *call)
{
	struct span name = driver_task_name(call);

	return name.length && *name.text != '<' && !span_has(name, "kworker");
}

static void on_news(const struct driver_call *call)
{
	const struct record *record = &call->record;
	enum connection_news news = (enum connection_news)call->variant;
	const struct connection_fact fact = {
		.event = record->event,
		.local = driver_address(call, SOURCE, fields[SOURCE]),
		.peer = driver_address(call, DESTINATION, fields[DESTINATION]),
		.port.device = record_has(record, DEVICE) ? driver_intern(call, DEVICE) : NULL,
		.qpn = record_u32(record, QPN),
		.cm_event = record_u32(record, CM_EVENT),
		.status = record_int(record, STATUS),
		.is_by_command = news == NEWS_DISCONNECT && is_by_command(call),
	};

	call->origin->seen |= news == NEWS_EVENT       ? SEES_CM
			      : news == NEWS_QP_MADE   ? SEES_CM_QP
			      : news == NEWS_DESTROYED ? SEES_CM_END
						       : 0;
	connection_told(call->origin, news, &fact);
}

static void on_removal(const struct driver_call *call)
{
	struct span task = driver_task_name(call);

	link_device_dropped(call->origin, call->record.event, driver_intern(call, NAME),
			    span_is(task, "modprobe") || span_is(task, "rmmod"));
}

#define ENDS "cm.id={} src={srcaddr:s} dst={dstaddr:s} "

static const char *const plain_layouts[] = { ENDS "tos=", NULL };
static const char *const qp_layouts[] = { ENDS "{}qp_num={qp_num:d}", NULL };

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("cm_id_attach",     LAYOUTS(ENDS "device={devname:s}"), on_news, NEWS_ATTACHED),
	EVENT("cm_qp_create",     qp_layouts, on_news, NEWS_QP_MADE, .sight = SEES_CM_QP),
	EVENT("cm_send_req",      qp_layouts, on_news, NEWS_REQUEST_SENT),
	EVENT("cm_send_sidr_req", plain_layouts, on_news, NEWS_DATAGRAM_REQUEST),
	EVENT("cm_send_rep",      qp_layouts, on_news, NEWS_REPLY_SENT),
	EVENT("cm_send_rej",      plain_layouts, on_news, NEWS_REJECT_SENT),
	EVENT("cm_event_handler", LAYOUTS(ENDS "{}({event:d}/{status:d})"), on_news, NEWS_EVENT,
	      .sight = SEES_CM),
	EVENT("cm_disconnect",    plain_layouts, on_news, NEWS_DISCONNECT),
	EVENT("cm_sent_drep",     plain_layouts, on_news, NEWS_CLOSE_ANSWERED),
	EVENT("cm_id_destroy",    plain_layouts, on_news, NEWS_DESTROYED, .sight = SEES_CM_END),
	EVENT("cm_remove_one",    LAYOUTS("device name={name:s}"), on_removal),
	{ 0 },
};
/* clang-format on */

const struct driver rdma_cma_driver = {
	.family = "cm",
	.title = "connections of any client",
	.module = "rdma_cm",
	.system = "rdma_cma",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e rdma_cma",
};
