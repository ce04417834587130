/* The events on calls that fail, block, connect or fork, of our own libibverbs tracer. */
#include "drivers/own/driver.h"
#include "model/cm/cm.h"
#include "model/qp/qp.h"
#include "model/silent/blocked.h"
#include "model/silent/misuse.h"
#include "model/validation/refused.h"

static void on_refused(const struct driver_call *call, const struct verbs_refused *refused)
{
	program_met(call->origin, refused->proc);
	refused_add(call->origin, call->record.event,
		    &(struct refused_fact){ .device = own_text(refused->dev),
					    .process = refused->proc,
					    .call = refused->call,
					    .error = refused->error,
					    .object = refused->object,
					    .qpn = refused->qpn,
					    .arguments = refused->arguments,
					    .known = refused->known,
					    .aim = refused->aim,
					    .is_echo = refused->echo,
					    .skipped = refused->skipped,
					    .stack = own_stack(call, refused->stack) });
}

static void on_retried(const struct driver_call *call, const struct verbs_retried *retried)
{
	refused_retried(call->origin, call->record.event, retried->proc, retried->aim);
}

static void on_blocked(const struct driver_call *call, const struct verbs_blocked *blocked)
{
	if (blocked->source > SOURCE_CM)
		return;
	blocked_began(call->origin, call->record.event,
		      &(struct blocked_fact){ .device = own_text(blocked->dev),
					      .process = blocked->proc,
					      .call = blocked->call,
					      .object = blocked->object,
					      .qpn = blocked->qpn,
					      .source = (enum event_source)blocked->source,
					      .taken = blocked->taken,
					      .acknowledged = blocked->acknowledged,
					      .stack = own_stack(call, blocked->stack) });
}

static void on_unblocked(const struct driver_call *call, const struct verbs_unblocked *unblocked)
{
	blocked_ended(call->origin, unblocked->proc, unblocked->object);
}

/* Of either event that has CM_ID_AND_ENDS. */
#define CM_FACT(call, told)                                                                        \
	(&(struct cm_fact){ (call)->record.event, own_text((told)->dev), (told)->proc, (told)->id, \
			    own_text((told)->local), own_text((told)->peer), (told)->qpn })

static void on_cm_call(const struct driver_call *call, const struct verbs_cm_call *told)
{
	if (told->call <= CM_CALL_DISCONNECT)
		cm_called(call->origin, CM_FACT(call, told), (enum cm_call)told->call,
			  own_stack(call, told->stack));
	if (told->call == CM_CALL_DISCONNECT)
		qp_disconnected(call->origin, call->record.event, told->dev, told->qpn);
}

static void on_cm_event(const struct driver_call *call, const struct verbs_cm_event *told)
{
	program_met(call->origin, told->proc);
	cm_answered(call->origin, CM_FACT(call, told), told->event, told->status);
	if (told->event == CM_DISCONNECTED)
		qp_disconnected(call->origin, call->record.event, told->dev, told->qpn);
}

static void on_fork(const struct driver_call *call, const struct verbs_fork *fork)
{
	if (fork->hazard > FORK_UNPROTECTED)
		return;
	fork_was_unsafe(
		call->origin, call->record.event,
		&(struct fork_fact){ .hazard = (enum fork_hazard)fork->hazard,
				     .region = { .has = HAS_KEY | HAS_ADDR | HAS_LEN | HAS_PID,
						 .key = fork->lkey,
						 .addr = fork->addr,
						 .len = fork->length,
						 .pid = fork->proc,
						 .device = fork->dev,
						 .made_at = own_stack(call, fork->registered),
						 .call = "fork",
						 .called_at = own_stack(call, fork->stack) },
				     .child = fork->child,
				     .signal = fork->signal,
				     .regions = fork->regions,
				     .partial = fork->partial,
				     .page_size = fork->page_size });
}

#define HANDLERS(H)                      \
	H(verbs_refused, on_refused)     \
	H(verbs_retried, on_retried)     \
	H(verbs_blocked, on_blocked)     \
	H(verbs_unblocked, on_unblocked) \
	H(verbs_cm_call, on_cm_call)     \
	H(verbs_cm_event, on_cm_event)   \
	H(verbs_fork, on_fork)

OWN_DRIVER(verbs_call_driver, "verbs", HANDLERS);
