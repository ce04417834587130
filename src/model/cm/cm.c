#include "model/cm/cm.h"

#include "model/connection/meaning.h"
#include "model/connection/steps.h"
#include "model/resource/device.h"
#include "model/resource/resource.h"

/* Of each list. Failures that are alike count as one. */
enum { MAX_KEPT = 1024 };

static struct cm_port *open_port_of(const struct origin *origin, int32_t process, uint64_t id)
{
	for (size_t i = cm_in(origin)->ports.count; i--;) {
		struct cm_port *port = &cm_in(origin)->ports.items[i];

		if (port->id == id && port->process == process && !port->closed_at)
			return port;
	}
	return NULL;
}

const struct cm_port *cm_port_in_use(const struct origin *origin, uint32_t number)
{
	for (size_t i = cm_in(origin)->ports.count; i--;)
		if (cm_in(origin)->ports.items[i].number == number &&
		    !cm_in(origin)->ports.items[i].closed_at)
			return &cm_in(origin)->ports.items[i];
	return NULL;
}

/* NULL if the id's start was lost. */
static struct resource *note(struct origin *origin, const struct cm_fact *fact, const char *state,
			     const char *meaning)
{
	struct resource *id = resource_find(origin, fact->process, fact->id);

	if (!id)
		return NULL;
	id->life.object.device = id->made.device = fact->device;
	id->cm.local = fact->local;
	id->life.object.peer = id->cm.peer = fact->peer ? fact->peer : id->cm.peer;
	id->cm.state = state;
	life_note(&id->life, fact->event, meaning);
	return id;
}

/* So that `list connections` has a program's too. */
static void tell_connection(struct origin *origin, const struct resource *id,
			    enum connection_news news, struct connection_fact fact)
{
	if (!id || !id->cm.peer)
		return;
	fact.local = address_of_text(span_of(id->cm.local ? id->cm.local : ""));
	fact.peer = address_of_text(span_of(id->cm.peer));
	fact.port.device = id->made.device;
	fact.process = id->made.process;
	connection_told(origin, news, &fact);
}

static void take_port(struct origin *origin, const struct cm_fact *fact, bool listens,
		      const struct call_stack *stack)
{
	struct cm_state *model = cm_in(origin);
	struct cm_port *port = open_port_of(origin, fact->process, fact->id);

	if (!port && fact->local && model->ports.count < MAX_KEPT) {
		port = vector_push(&model->ports);
		*port = (struct cm_port){ fact->local, address_port(fact->local), fact->process,
					  fact->id, .stack = stack };
	}
	if (port && listens)
		port->listened_at = origin->now;
}

void cm_called(struct origin *origin, const struct cm_fact *fact, enum cm_call call,
	       const struct call_stack *stack)
{
	static const struct {
		const char *state, *meaning;
	} steps[] = {
		[CM_CALL_BIND] = { "bound", "it is bound" },
		[CM_CALL_LISTEN] = { "listening", "it listens" },
		[CM_CALL_RESOLVE_ADDR] = { "resolving", "it asks for the peer's address" },
		[CM_CALL_RESOLVE_ROUTE] = { "resolving", "it asks for a route" },
		[CM_CALL_CONNECT] = { "connecting", "it connects" },
		[CM_CALL_ACCEPT] = { "accepting", "it accepts" },
		[CM_CALL_REJECT] = { "rejecting", "it rejects the request" },
		[CM_CALL_DISCONNECT] = { "disconnecting", "it disconnects" },
	};
	static const enum connection_news news[] = {
		[CM_CALL_CONNECT] = NEWS_REQUEST_SENT,
		[CM_CALL_ACCEPT] = NEWS_REPLY_SENT,
		[CM_CALL_REJECT] = NEWS_REJECT_SENT,
		[CM_CALL_DISCONNECT] = NEWS_DISCONNECT,
	};
	struct resource *id = note(origin, fact, steps[call].state, steps[call].meaning);
	struct cm_state *model = cm_in(origin);

	if (id)
		id->cm.last_call = stack;
	if (call >= CM_CALL_CONNECT)
		tell_connection(origin, id, news[call],
				(struct connection_fact){ fact->event, .qpn = fact->qpn });
	if (call == CM_CALL_BIND || call == CM_CALL_LISTEN)
		take_port(origin, fact, call == CM_CALL_LISTEN, stack);
	if (call == CM_CALL_REJECT && model->rejections.count < MAX_KEPT)
		*vector_push(&model->rejections) =
			(struct cm_rejection){ fact->peer, fact->process, stack };
}

static void add_failure(struct origin *origin, const struct cm_fact *fact,
			const struct resource *id, enum cm_event event, int32_t status)
{
	struct cm_state *model = cm_in(origin);
	const struct device *device = device_find(origin, fact->device);
	struct cm_failure new = { .fact = *fact,
				  .event = event,
				  .status = status,
				  .time = origin->now,
				  .count = 1,
				  .is_passive = id && id->made.parent,
				  .is_iwarp = device && device->limits.is_iwarp,
				  .stack = id ? id->cm.last_call : NULL,
				  .process = process_obtain(origin, fact->process) };

	new.fact.peer = id ? id->cm.peer : fact->peer;
	for (size_t i = model->failures.count; i--;) {
		struct cm_failure *old = &model->failures.items[i];

		if (old->process == new.process && old->fact.peer == new.fact.peer &&
		    old->event == event && old->status == status && !old->was_retried) {
			old->count++;
			return;
		}
	}
	if (model->failures.count == MAX_KEPT)
		return;
	if (id)
		evidence_append(&new.evidence, &id->life.evidence);
	else
		evidence_add(&new.evidence, fact->event, "");
	process_hold(new.process);
	*vector_push(&model->failures) = new;
}

static void mark_retried(struct origin *origin, const struct cm_fact *fact)
{
	const struct process *process = process_find(origin, fact->process);

	for (size_t i = 0; i < cm_in(origin)->failures.count; i++) {
		struct cm_failure *failure = &cm_in(origin)->failures.items[i];
		const char *peer = failure->fact.peer;

		if (failure->process != process || !peer)
			continue;
		failure->was_retried |= peer == fact->peer;
		failure->was_retried_nearby |= address_port(peer) == address_port(fact->peer) ||
					       address_same_host(peer, fact->peer);
	}
}

void cm_answered(struct origin *origin, const struct cm_fact *fact, uint32_t event, int32_t status)
{
	struct resource *id = note(origin, fact, cm_event_name(event), "an event comes");

	if (id) {
		id->cm.has_address |= event == CM_ADDR_RESOLVED;
		id->cm.has_route |= event == CM_ROUTE_RESOLVED;
	}
	tell_connection(origin, id, NEWS_EVENT,
			(struct connection_fact){ fact->event, .qpn = fact->qpn, .cm_event = event,
						  .status = status });
	if (cm_event_is_failure(event))
		add_failure(origin, fact, id, (enum cm_event)event, status);
	else if (fact->peer && (event == CM_ESTABLISHED || event == CM_CONNECT_RESPONSE))
		mark_retried(origin, fact);
}

void cm_destroyed(struct origin *origin, const struct event *event, int32_t process, uint64_t id)
{
	struct cm_port *port = open_port_of(origin, process, id);

	tell_connection(origin, resource_find(origin, process, id), NEWS_DESTROYED,
			(struct connection_fact){ .event = event });
	if (port)
		port->closed_at = origin->now;
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	(void)event;
	for (size_t i = 0; i < cm_in(origin)->ports.count; i++) {
		struct cm_port *port = &cm_in(origin)->ports.items[i];

		if (port->process == process->fate.pid && !port->closed_at)
			port->closed_at = origin->now;
	}
}

static void release(struct origin *origin)
{
	struct cm_state *model = cm_in(origin);

	for (size_t i = 0; i < model->failures.count; i++) {
		evidence_free(&model->failures.items[i].evidence);
		process_release(model->failures.items[i].process);
	}
	free(model->failures.items);
	free(model->rejections.items);
	free(model->ports.items);
}

const struct model cm_model = {
	.state_size = sizeof(struct cm_state),
	.process_ended = process_ended,
	.reduce = model_keeps_all,
	.release = release,
};
