#include "model/link/link.h"

#include "base/units.h"
#include "model/link/display.h"
#include "model/link/trouble.h"

enum { MAX_PORTS = 1024, MAX_SPELLS = 32 };

/* Rises that are closer together make one spell. A NIC may wait 4.3 s before it sends again. */
static const uint64_t SAME_SPELL = 6 * NS_PER_S;
/* A client may take this long to notice an outage, so a spell's finding waits for its victims. */
static const uint64_t AWAITS_VICTIMS = 120 * NS_PER_S;

struct leaving {
	uint64_t time;
	struct evidence evidence;
};

/* NULL past the limit. */
static struct sampled_port *port_of(struct origin *origin, struct port_name name)
{
	struct link_state *model = link_in(origin);

	for (size_t i = 0; i < model->ports.count; i++)
		if (model->ports.items[i]->device == name.device &&
		    model->ports.items[i]->number == name.number)
			return model->ports.items[i];
	if (model->ports.count == MAX_PORTS)
		return NULL;

	struct sampled_port *port = xmalloc(sizeof(*port));

	*port = (struct sampled_port){ name.device, name.number, .row = port_row_of(origin, name) };
	return *vector_push(&model->ports) = port;
}

static void report_spells(struct origin *origin, struct sampled_port *port, bool all)
{
	size_t kept = 0, count = port->spells.count;

	for (size_t i = 0; i < count; i++) {
		struct spell *spell = &port->spells.items[i];
		bool is_due = count - i + kept >= MAX_SPELLS ||
			      elapsed(spell->time.end, origin->now) > AWAITS_VICTIMS;

		if (all || (is_due && !spell->goes_on)) {
			spell_report(origin, spell);
			evidence_free(&spell->evidence);
		} else {
			port->spells.items[kept++] = *spell;
		}
	}
	port->spells.count = kept;
}

static struct spell *latest_spell(const struct sampled_port *port, enum spell_kind kind)
{
	for (size_t i = port->spells.count; i--;)
		if (port->spells.items[i].kind == kind)
			return &port->spells.items[i];
	return NULL;
}

static struct spell *begin_spell(struct origin *origin, struct sampled_port *port,
				 enum spell_kind kind)
{
	report_spells(origin, port, false);

	struct spell *spell = vector_push(&port->spells);

	*spell = (struct spell){ kind, port, { origin->now, origin->now }, .start_seen = true };
	return spell;
}

static void end_spell(struct origin *origin, struct spell *spell, const struct event *event)
{
	if (!spell || !spell->goes_on)
		return;
	spell->goes_on = false;
	spell->time.end = origin->now;
	evidence_add(&spell->evidence, event, "it is back");
}

static void begin_absence(struct origin *origin, struct sampled_port *port,
			  const struct event *event)
{
	const struct leaving *leaving =
		map_get(&link_in(origin)->leaving, (uintptr_t)port->device, 0);
	struct spell *spell = begin_spell(origin, port, SPELL_GONE);

	spell->goes_on = true;
	if (leaving && elapsed(leaving->time, origin->now) < 10 * NS_PER_S) {
		spell->time.start = leaving->time;
		evidence_append(&spell->evidence, &leaving->evidence);
	}
	if (event)
		evidence_add(&spell->evidence, event, "the device is gone");
}

static bool is_active(enum port_state state)
{
	return state == PORT_ACTIVE || state == PORT_ACTIVE_DEFER;
}

static void change_state(struct origin *origin, struct sampled_port *port,
			 const struct event *event, enum port_state state)
{
	bool is_up = is_active(state), was_up = is_active(port->state);

	if (state != PORT_GONE)
		end_spell(origin, latest_spell(port, SPELL_GONE), event);
	if (is_up) {
		end_spell(origin, latest_spell(port, SPELL_DOWN), event);
	} else if (state == PORT_GONE) {
		begin_absence(origin, port, event);
	} else if (was_up || !port->state) {
		struct spell *spell = begin_spell(origin, port, SPELL_DOWN);

		spell->goes_on = true;
		spell->start_seen = was_up;
		evidence_add(&spell->evidence, event, "the port is not active");
	}
	port->row->downs += was_up && !is_up;
	origin->rdma_events += was_up && !is_up;
	port->row->is_up = is_up;
	port->state = state;
	if (!is_up)
		link_in(origin)->broke(origin);
}

void link_sampled(struct origin *origin, const struct event *event, struct port_name name,
		  enum port_state state)
{
	struct sampled_port *port = port_of(origin, name);

	origin->seen |= SEES_PORTS;
	if (!link_in(origin)->first_sample)
		link_in(origin)->first_sample = origin->now;
	if (port && state != port->state)
		change_state(origin, port, event, state);
}

void link_device_dropped(struct origin *origin, const struct event *event, const char *device,
			 bool by_unloading)
{
	struct link_state *model = link_in(origin);
	struct leaving *leaving = map_get(&model->leaving, (uintptr_t)device, 0);

	if (!leaving)
		map_put(&model->leaving, (uintptr_t)device, 0,
			leaving = xcalloc(1, sizeof(*leaving)));
	leaving->time = origin->now;
	evidence_clear(&leaving->evidence);
	evidence_add(&leaving->evidence, event, "the kernel lets go of the device");
	/* The next sample tells for sure. */
	if (origin->seen & SEES_PORTS || by_unloading)
		return;

	struct sampled_port *port = port_of(origin, (struct port_name){ device, 1 });

	if (!port)
		return;
	begin_absence(origin, port, NULL);
	latest_spell(port, SPELL_GONE)->goes_on = false; /* nothing would tell of its return */
	model->broke(origin);
}

#define KIND_OF(kind, name) { name, COUNTER_##kind },

/* One that a later release samples counts as the most harmless. */
static enum counter_kind kind_of_counter(const char *name)
{
	static const struct {
		const char *name;
		enum counter_kind kind;
	} known[] = { PORT_COUNTERS(KIND_OF) };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(known[i].name, name))
			return known[i].kind;
	return COUNTER_ACCESS;
}

static struct spell *running_spell(const struct origin *origin, const struct sampled_port *port,
				   enum spell_kind kind)
{
	struct spell *spell = latest_spell(port, kind);

	return spell && elapsed(spell->time.end, origin->now) <= SAME_SPELL ? spell : NULL;
}

static void add_rise(struct origin *origin, struct sampled_port *port, const struct event *event,
		     enum counter_kind kind, struct rise rise)
{
	enum spell_kind of = kind == COUNTER_CONGESTION ? SPELL_CONGESTION : SPELL_LOSS;
	struct spell *spell = running_spell(origin, port, of);
	size_t at = 0;

	if (!spell)
		spell = begin_spell(origin, port, of);
	spell->samples += !spell->samples || spell->time.end != origin->now;
	origin->rdma_events++;
	spell->time.end = origin->now;
	spell->counter_kinds |= 1U << kind;
	if (port->last_rnr && elapsed(port->last_rnr, origin->now) <= SAMPLE_LAG)
		spell->counter_kinds |= 1U << COUNTER_RNR;
	while (at < MAX_RISES - 1 && spell->rises[at].name && spell->rises[at].name != rise.name)
		at++;
	if (!spell->rises[at].name)
		evidence_add(&spell->evidence, event, "");
	spell->rises[at] = (struct rise){ rise.name, spell->rises[at].by + rise.by };
}

/* These are about one QP's requests, and not about the link. */
static void note_rise(struct origin *origin, const struct event *event, struct port_name name,
		      struct rise rise)
{
	uint64_t place = hash_text(name.device) + name.number;
	uint64_t *sum = map_get(&link_in(origin)->notes, place, (uintptr_t)rise.name);
	bool is_known = sum;

	if (!is_known)
		map_put(&link_in(origin)->notes, place, (uintptr_t)rise.name,
			sum = xcalloc(1, sizeof(*sum)));
	*sum += rise.by;
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = rise.name,
			       .blame = place,
			       .amends = is_known,
			       .object = &(struct object){ .device = name.device },
			       .event = event,
			       .advice =
				       "If no other finding names the QP, start the program under "
				       "'rdmatrace run', which follows each request." },
	      "The counter %s of %s port %u rose by %s. It does not say for which QP.", rise.name,
	      name.device, name.number, show_count(*sum).text);
}

/* A port that went down and came up between two samples. */
static void count_flap(struct origin *origin, struct sampled_port *port, const struct event *event)
{
	struct spell *spell = latest_spell(port, SPELL_DOWN);

	/* A ring may have let go of the sample in which it was still active. */
	if (spell && spell->goes_on)
		spell->start_seen |= spell->time.start == origin->now;
	if ((spell && spell->goes_on) || port->state == PORT_GONE ||
	    (spell && !spell->is_brief && spell->time.end == origin->now))
		return;
	spell = begin_spell(origin, port, SPELL_DOWN);
	spell->is_brief = true;
	origin->rdma_events++;
	evidence_add(&spell->evidence, event, "");
	port->row->downs++;
	link_in(origin)->broke(origin);
}

void link_counter_rose(struct origin *origin, const struct event *event, struct port_name name,
		       struct rise rise)
{
	enum counter_kind kind = kind_of_counter(rise.name);
	struct sampled_port *port = port_of(origin, name);

	if (kind == COUNTER_RNR || kind == COUNTER_ACCESS)
		note_rise(origin, event, name, rise);
	if (!port || kind == COUNTER_ACCESS)
		return;
	port->row->rises[kind] += rise.by;
	if (kind == COUNTER_DOWNED) {
		count_flap(origin, port, event);
	} else if (kind == COUNTER_RNR) {
		struct spell *spell = running_spell(origin, port, SPELL_LOSS);

		port->last_rnr = origin->now;
		if (spell)
			spell->counter_kinds |= 1U << COUNTER_RNR;
	} else {
		add_rise(origin, port, event, kind, rise);
	}
}

struct stretch spell_extent(const struct spell *spell)
{
	uint64_t lag = spell->kind == SPELL_GONE ? 0 : SAMPLE_LAG;

	return (struct stretch){ spell->start_seen ? elapsed(lag, spell->time.start) : 0,
				 spell->goes_on ? UINT64_MAX : spell->time.end };
}

static bool has_other_ports(const struct link_state *model, const struct sampled_port *port)
{
	for (size_t i = 0; i < model->ports.count; i++)
		if (model->ports.items[i]->device == port->device && model->ports.items[i] != port)
			return true;
	return false;
}

/* An unused port is often down, so one is not blamed on a guess. */
static bool may_carry(const struct link_state *model, const struct sampled_port *port,
		      struct port_name name, enum spell_kind kind)
{
	if (!name.device)
		return kind != SPELL_DOWN;
	if (port->device != name.device)
		return false;
	if (kind == SPELL_GONE)
		return true;
	return name.number ? port->number == name.number
			   : kind != SPELL_DOWN || !has_other_ports(model, port);
}

struct spell *link_spell_in(const struct origin *origin, struct port_name name,
			    enum spell_kind kind, struct stretch when)
{
	const struct link_state *model = link_in(origin);
	struct spell *best = NULL;

	for (size_t i = 0; i < model->ports.count; i++) {
		const struct sampled_port *port = model->ports.items[i];

		for (size_t k = 0; k < port->spells.count; k++) {
			struct spell *spell = &port->spells.items[k];
			struct stretch extent = spell_extent(spell);

			if (spell->kind == kind && extent.start <= when.end &&
			    extent.end >= when.start && may_carry(model, port, name, kind) &&
			    (!best || stretch_overlap(extent, when) >
					      stretch_overlap(spell_extent(best), when)))
				best = spell;
		}
	}
	return best;
}

void victims_add(struct victims *victims, const char *peer, uint64_t waited)
{
	victims->first = victims->count++ ? victims->first : peer;
	victims->longest = max_u64(victims->longest, waited);
}

static void judge_open(struct origin *origin)
{
	for (size_t i = 0; i < link_in(origin)->ports.count; i++) {
		const struct sampled_port *port = link_in(origin)->ports.items[i];

		for (size_t k = 0; k < port->spells.count; k++)
			spell_report(origin, &port->spells.items[k]);
	}
}

static void judge_due(struct origin *origin)
{
	for (size_t i = 0; i < link_in(origin)->ports.count; i++)
		report_spells(origin, link_in(origin)->ports.items[i], origin->is_finished);
}

static void free_leaving(void *leaving)
{
	evidence_free(&((struct leaving *)leaving)->evidence);
	free(leaving);
}

static void release(struct origin *origin)
{
	struct link_state *model = link_in(origin);

	for (size_t i = 0; i < model->ports.count; i++) {
		struct sampled_port *port = model->ports.items[i];

		for (size_t k = 0; k < port->spells.count; k++)
			evidence_free(&port->spells.items[k].evidence);
		free(port->spells.items);
		free(port);
	}
	free(model->ports.items);
	map_free(&model->leaving, free_leaving);
	map_free(&model->notes, free);
}

const struct model link_model = {
	.state_size = sizeof(struct link_state),
	.totals_size = sizeof(struct link_totals),
	.judge_due = judge_due,
	.judge_open = judge_open,
	.finish = judge_due,
	.add_totals = link_add_totals,
	.release = release,
	.release_totals = link_release_totals,
	.figures = link_figures,
};
