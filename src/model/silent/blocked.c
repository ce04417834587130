#include "model/silent/blocked.h"

#include "base/units.h"
#include "model/resource/resource.h"

enum { MAX_BLOCKED = 1024 };
enum { HANG };

static const struct threshold thresholds[] = {
	[HANG] = { "hang", "how long a wait that cannot end is a hang", 500 * NS_PER_MS, false },
	{ 0 },
};

struct blocked {
	struct blocked_fact fact;
	uint64_t since;
	const struct call_stack *created_at;
	struct evidence evidence;
};

struct blocked_state {
	VECTOR(struct blocked) calls;
};

static struct blocked_state *blocked_in(const struct origin *origin)
{
	return origin->state[MODEL_blocked];
}

uint64_t hang_threshold(const struct origin *origin)
{
	return origin_threshold(origin, MODEL_blocked, HANG);
}

void blocked_began(struct origin *origin, const struct event *event,
		   const struct blocked_fact *fact)
{
	const struct resource *resource = resource_find(origin, fact->process, fact->object);

	if (blocked_in(origin)->calls.count == MAX_BLOCKED)
		return;

	struct blocked *blocked = vector_push(&blocked_in(origin)->calls);

	*blocked = (struct blocked){ *fact, origin->now,
				     .created_at = resource ? resource->made.stack : NULL };
	evidence_add(&blocked->evidence, event, "the call begins");
}

static void forget(struct blocked_state *model, size_t at)
{
	evidence_free(&model->calls.items[at].evidence);
	model->calls.items[at] = model->calls.items[--model->calls.count];
}

void blocked_ended(struct origin *origin, int32_t process, uint64_t object)
{
	struct blocked_state *model = blocked_in(origin);

	for (size_t i = model->calls.count; i--;)
		if (model->calls.items[i].fact.process == process &&
		    model->calls.items[i].fact.object == object)
			forget(model, i);
}

/* `event` is the end of its process, or NULL if the recording ends first. */
static void report(struct origin *origin, const struct blocked *blocked, const struct event *event)
{
	static const struct {
		const char *kind, *taken_by, *acknowledged_by, *advice;
	} sources[] = {
		[SOURCE_COMPLETION] = { "completion", "ibv_get_cq_event", "ibv_ack_cq_events",
					"Acknowledge exactly the events that were taken. If that "
					"is "
					"done in batches, acknowledge the last one before the "
					"destroy." },
		[SOURCE_ASYNC] = { "asynchronous", "ibv_get_async_event", "ibv_ack_async_event",
				   "Acknowledge each event once, before its object is destroyed." },
		[SOURCE_CM] = { "rdma_cm", "rdma_get_cm_event", "rdma_ack_cm_event",
				"Acknowledge each event before its id is destroyed. A connect "
				"request "
				"counts against the id that listened." },
	};
	const struct blocked_fact *fact = &blocked->fact;
	bool is_short = fact->taken > fact->acknowledged;
	uint32_t owed =
		is_short ? fact->taken - fact->acknowledged : fact->acknowledged - fact->taken;
	uint64_t waited = elapsed(blocked->since, origin->now);
	struct object object = { .has = fact->qpn ? HAS_QPN : HAS_ADDR,
				 .qpn = fact->qpn,
				 .addr = fact->object,
				 .device = fact->device,
				 .call = fact->call,
				 .called_at = fact->stack,
				 .created_at = blocked->created_at };
	struct buf text = { 0 };

	/* A recording that is saved while the program hangs has no event after the call. */
	if ((event && waited < hang_threshold(origin)) ||
	    (origin->loss.events && !loss_none_since(&origin->loss, blocked->since)))
		return;
	object_set_owner(origin, &object, fact->process);
	if (fact->qpn)
		buf_addf(&text, " on QP 0x%x", fact->qpn);
	call_stack_add_place(&text, fact->stack);
	if (event)
		buf_addf(&text, " blocked for %s, until its process ended",
			 show_duration(waited).text);
	else
		buf_adds(&text, " had not returned when the recording ends");
	claim(origin,
	      &(struct claim){ .rule = RULE_HANG,
			       .level = waited < hang_threshold(origin) ? LEVEL_WARNING : 0,
			       .cause = sources[fact->source].kind,
			       .blame = fact->stack ? fact->stack->id : (uint32_t)fact->process,
			       .is_job_wide = fact->stack,
			       .time = blocked->since,
			       .advice = sources[fact->source].advice,
			       .object = &object,
			       .evidence = &blocked->evidence,
			       .event = event },
	      "%s%s. It waits for %u %s event%s that %s: the program took %u with %s, and "
	      "acknowledged %u with %s.",
	      fact->call, buf_string(&text), owed, sources[fact->source].kind, plural(owed),
	      is_short ? owed == 1 ? "was never acknowledged" : "were never acknowledged"
		       : "never came",
	      fact->taken, sources[fact->source].taken_by, fact->acknowledged,
	      sources[fact->source].acknowledged_by);
	buf_free(&text);
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	struct blocked_state *model = blocked_in(origin);

	for (size_t i = model->calls.count; i--;) {
		if (model->calls.items[i].fact.process != process->fate.pid)
			continue;
		report(origin, &model->calls.items[i], event);
		forget(model, i);
	}
}

static void finish(struct origin *origin)
{
	for (size_t i = 0; i < blocked_in(origin)->calls.count; i++)
		report(origin, &blocked_in(origin)->calls.items[i], NULL);
}

static void release(struct origin *origin)
{
	while (blocked_in(origin)->calls.count)
		forget(blocked_in(origin), 0);
	free(blocked_in(origin)->calls.items);
}

const struct model blocked_model = {
	.state_size = sizeof(struct blocked_state),
	.process_ended = process_ended,
	.finish = finish,
	.release = release,
	.thresholds = thresholds,
};
