/* The events on devices, and on objects but regions and QPs, of our own libibverbs tracer. */
#include "drivers/own/driver.h"
#include "model/cm/cm.h"
#include "model/qp/peer.h"
#include "model/region/window.h"
#include "model/request/port_log.h"
#include "model/resource/device.h"
#include "model/silent/cq_sign.h"
#include "model/validation/refused.h"

#define COPY_LIMIT(from, name, example) .name = (from)->name,

static void on_device(const struct driver_call *call, const struct verbs_device *device)
{
	program_met(call->origin, device->proc);
	device_described(
		call->origin, device->dev,
		&(struct limits){ .comp_vectors = device->num_comp_vectors,
				  .is_iwarp = device->iwarp,
				  .firmware = device->has.fw_ver ? own_text(device->fw_ver) : NULL,
				  .vendor = device->vendor_id,
				  .part = device->vendor_part_id,
				  .has_memlock = device->has.memlock,
				  .memlock = (uint64_t)device->memlock,
				  DEVICE_LIMITS(COPY_LIMIT, device) });
}

static void on_port(const struct driver_call *call, const struct verbs_port *port)
{
	device_port_described(call->origin, port->dev,
			      &(struct port){ .number = port->port,
					      .state = port->state,
					      .is_ethernet = port->ethernet,
					      .needs_grh = port->grh_required,
					      .lid = port->lid,
					      .max_mtu = port->max_mtu,
					      .active_mtu = port->active_mtu,
					      .longest_message = port->max_msg_sz,
					      .rate = port->rate,
					      .pkey_entries = port->pkey_tbl_len,
					      .gid_entries = port->gid_tbl_len,
					      .gids_in_use = port->gids });
}

static void on_gid(const struct driver_call *call, const struct verbs_gid *gid)
{
	device_gid_described(call->origin, gid->dev, gid->port,
			     (struct gid){ gid->index, gid->gid, gid->type });
	port_log_gid_listed(call->origin, gid->dev, gid->port, gid->gid);
}

static void on_made(const struct driver_call *call, const struct verbs_object *object)
{
	const struct resource_fact fact = { .kind = (enum object_kind)object->kind,
					    .device = own_text(object->dev),
					    .process = object->proc,
					    .id = object->id,
					    .context = object->context,
					    .parent = object->parent,
					    .size = object->size,
					    .rkey = object->rkey,
					    .dest_lid = object->dest_lid,
					    .dest_gid = own_text(object->dest_gid),
					    .stack = own_stack(call, object->stack) };

	if (object->kind > OBJECT_UMEM)
		return;
	program_met(call->origin, fact.process);
	refused_went_on(call->origin, fact.process, fact.stack);
	resource_made(call->origin, call->record.event, &fact);
	if (fact.kind == OBJECT_WINDOW)
		window_made(call->origin,
			    &(struct window_fact){ call->record.event, fact.device, fact.process,
						   .rkey = fact.rkey, .stack = fact.stack },
			    fact.id, fact.parent);
}

static void on_size(const struct driver_call *call, const struct verbs_object_size *change)
{
	struct resource *resource = resource_find(call->origin, change->proc, change->id);

	if (!resource)
		return;
	resource->made.size = change->size ? change->size : resource->made.size;
	resource->srq.limit = change->srq_limit ? change->srq_limit : resource->srq.limit;
	life_note(&resource->life, call->record.event, "changed");
}

static void on_end(const struct driver_call *call, const struct verbs_object_end *end)
{
	struct resource *resource = resource_find(call->origin, end->proc, end->id);
	const struct call_stack *stack = own_stack(call, end->stack);

	if (!resource || (end->called && resource->life.start_time > end->called))
		return;
	if (resource->made.kind == OBJECT_WINDOW)
		window_freed(call->origin,
			     &(struct window_fact){ call->record.event, resource->made.device,
						    end->proc, .rkey = resource->made.rkey,
						    .posted = end->called, .stack = stack },
			     end->id);
	if (resource->made.kind == OBJECT_CM_ID)
		cm_destroyed(call->origin, call->record.event, end->proc, end->id);
	resource_destroyed(call->origin, resource, call->record.event, stack);
}

static void take_window_step(struct origin *origin, enum window_step step, struct window_fact *fact,
			     const struct qp *qp, struct window_doubt *doubt)
{
	const struct qp *peer = qp && step == WINDOW_SEND_INVALIDATE ? qp_local_peer(qp).qp : NULL;
	const char *by_send = "had this key's memory window invalidated by a send with invalidate";

	if (step == WINDOW_BIND)
		window_bound(origin, fact, qp ? &qp->setup.domain : &(struct domain){ 0 }, doubt);
	if (step == WINDOW_INVALIDATE)
		window_invalidated(origin, fact, "invalidated this key's memory window", doubt);
	if (peer)
		fact->device = peer->setup.device;
	if (peer || step == WINDOW_INVALIDATED)
		window_invalidated(origin, fact, by_send, doubt);
}

static void on_window(const struct driver_call *call, const struct verbs_window *window)
{
	struct qp *qp = qp_live(call->origin, window->dev, window->qpn);
	struct window_fact fact = { .event = call->record.event,
				    .device = window->dev,
				    .process = window->proc,
				    .qpn = window->qpn,
				    .rkey = window->rkey,
				    .posted = window->posted,
				    .stack = own_stack(call, window->stack),
				    .type = window->type,
				    .region_lkey = window->lkey,
				    .access = window->access,
				    .address = window->addr,
				    .length = window->length };
	struct window_doubt doubt = { 0 };

	take_window_step(call->origin, (enum window_step)window->step, &fact, qp, &doubt);
	if (qp && doubt.text.length && window->step != WINDOW_INVALIDATED) {
		qp->requests.window.text =
			analysis_intern(call->origin->analysis, buf_span(&doubt.text));
		qp->requests.window.rule = doubt.rule;
		qp->requests.window.key = doubt.key;
		qp->requests.window.posted_by = call->origin->now;
		qp->requests.window.call = fact.stack;
	}
	buf_free(&doubt.text);
}

static void on_cq(const struct driver_call *call, const struct verbs_cq *cq)
{
	if (cq->sign == CQ_QUIET || cq->sign > CQ_OVERRUN)
		return;
	cq_sign_seen(call->origin, call->record.event,
		     &(struct cq_sign_fact){ .process = cq->proc,
					     .cq = cq->cq,
					     .sign = (enum cq_sign)cq->sign,
					     .size = cq->size,
					     .since = cq->since,
					     .waits_since = cq->waits_since,
					     .polled_until = cq->polled_until,
					     .polled = cq->polled,
					     .sends = cq->sends,
					     .receives = cq->receives,
					     .has_arrival = cq->arrived,
					     .has_delivery = cq->delivered,
					     .is_flushing = cq->flushing,
					     .qpn = cq->qpn,
					     .armed_in = own_stack(call, cq->stack),
					     .waits_in = own_stack(call, cq->waits_in) });
}

#define HANDLERS(H)                   \
	H(verbs_device, on_device)    \
	H(verbs_port, on_port)        \
	H(verbs_gid, on_gid)          \
	H(verbs_object, on_made)      \
	H(verbs_object_size, on_size) \
	H(verbs_object_end, on_end)   \
	H(verbs_window, on_window)    \
	H(verbs_cq, on_cq)

OWN_DRIVER(verbs_object_driver, "verbs", HANDLERS);
