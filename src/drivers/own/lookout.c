/* What a recorder of the kernel finds by looking: ports, counters, and what was there before it. */
#include "drivers/own/driver.h"
#include "model/connection/steps.h"
#include "model/connection/stuck.h"
#include "model/io/earlier.h"
#include "model/qp/qp.h"

static void on_port(const struct driver_call *call, const struct rdmatrace_port *port)
{
	link_sampled(call->origin, call->record.event,
		     (struct port_name){ port->dev, (uint32_t)port->port },
		     (enum port_state)port->state);
}

static void on_counter(const struct driver_call *call, const struct rdmatrace_counter *counter)
{
	link_counter_rose(call->origin, call->record.event,
			  (struct port_name){ counter->dev, (uint32_t)counter->port },
			  (struct rise){ counter->name, counter->rise });
}

static void on_qp(const struct driver_call *call, const struct rdmatrace_qp *qp)
{
	const struct connection_fact fact = { call->record.event,
					      .port = { qp->dev, (uint32_t)qp->port },
					      .qpn = qp->qpn };

	static const enum qp_state states[] = {
		[QPS_RESET] = QP_RESET, [QPS_INIT] = QP_INIT,	 [QPS_RTR] = QP_RTR,
		[QPS_RTS] = QP_RTS,	[QPS_SQD] = QP_DRAINING, [QPS_SQE] = QP_DRAINING,
		[QPS_ERR] = QP_FAILED,
	};

	/* Every port has one for its management. */
	if (qp->type < QPT_RC || qp->state > QPS_ERR)
		return;
	qp_listed(call->origin,
		  &(struct qp_sighting){ fact.event, "netlink", qp->dev, qp->qpn,
					 qp->proc > 0 ? qp->proc : 0 },
		  states[qp->state],
		  &(struct qp_setup){ .type = qp_type_name(qp->type),
				      .port = fact.port.number,
				      .peer.qpn = qp->peer_qpn });
	if (qp->state == QPS_ERR)
		stuck_qp_listed(call->origin, &fact, own_text(qp->owner), qp->proc);
}

static void on_connection(const struct driver_call *call, const struct rdmatrace_connection *id)
{
	const struct connection_fact fact = {
		.event = call->record.event,
		.local = address_of_text(span_of(id->local)),
		.peer = address_of_text(span_of(id->peer)),
		.port = { id->dev, (uint32_t)id->port },
		.qpn = id->qpn,
	};

	if (id->state <= ID_CLOSED)
		connection_listed(call->origin, &fact, (enum id_state)id->state,
				  own_text(id->owner), id->proc);
}

static void on_client(const struct driver_call *call, const struct rdmatrace_client *client)
{
	const struct address peer = address_of_text(span_of(client->peer));

	if (client->kind <= CLIENT_RPC)
		io_source_sampled(call->origin, call->record.event,
				  io_source_of(call->origin, (enum client_kind)client->kind,
					       (uint32_t)client->id),
				  (enum client_state)client->state, &peer, client->listed);
}

static void on_waiting(const struct driver_call *call, const struct rdmatrace_waiting *waiting)
{
	if (waiting->kind <= CLIENT_RPC)
		earlier_io_counted(call->origin, call->record.event,
				   io_source_of(call->origin, (enum client_kind)waiting->kind,
						(uint32_t)waiting->id),
				   waiting->requests, waiting->took);
}

#define HANDLERS(H)                                                              \
	H(rdmatrace_port, on_port, .flags = EVENT_NOT_RDMA, .sight = SEES_PORTS) \
	H(rdmatrace_counter, on_counter, .flags = EVENT_NOT_RDMA)                \
	H(rdmatrace_qp, on_qp, .flags = EVENT_NOT_RDMA)                          \
	H(rdmatrace_connection, on_connection, .flags = EVENT_NOT_RDMA)          \
	H(rdmatrace_waiting, on_waiting, .flags = EVENT_NOT_RDMA)                \
	H(rdmatrace_client, on_client, .flags = EVENT_NOT_RDMA)

OWN_DRIVER(lookout_driver, "rdmatrace", HANDLERS);
