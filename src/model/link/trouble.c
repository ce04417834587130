#include "model/link/trouble.h"

#include "base/units.h"

static const char PORT_ADVICE[] =
	"See dmesg and the switch's log at this time. If nobody took the interface down, check the "
	"cable, the transceivers and the switch's port.";
static const char DEVICE_ADVICE[] =
	"See dmesg at this time for who removed it: an administrator, the unloading of its driver, "
	"a reset of its firmware, or a PCI error.";
static const char LOSS_ADVICE[] =
	"Look for dropped packets on the path: the error and discard counters of both NICs and of "
	"the switches, and on RoCE the settings of PFC and ECN.";

void spell_describe_rises(struct buf *out, const struct spell *spell)
{
	buf_addf(out, "on %s port %u, ", spell->port->device, spell->port->number);
	for (size_t i = 0; i < MAX_RISES && spell->rises[i].name; i++) {
		bool is_last = i + 1 == MAX_RISES || !spell->rises[i + 1].name;

		buf_addf(out, "%s%s %sby %s",
			 !i	   ? ""
			 : is_last ? " and "
				   : ", ",
			 spell->rises[i].name, i ? "" : "rose ",
			 show_count(spell->rises[i].by).text);
	}
}

static void describe_break(struct buf *out, const struct spell *spell)
{
	struct shown lasted = show_duration(elapsed(spell->time.start, spell->time.end));

	if (spell->kind == SPELL_GONE)
		buf_addf(out, "The device %s went away", spell->port->device);
	else
		buf_addf(out, "Port %u of %s %s", spell->port->number, spell->port->device,
			 spell->start_seen ? "went down" : "was down before the recording began");
	if (spell->is_brief)
		buf_adds(out, " for less than a second.");
	else if (spell->goes_on || !spell->port->state)
		buf_adds(out, ", and is not seen to come back.");
	else
		buf_addf(out, ", and was back about %s later.", lasted.text);
}

static void describe_counters(struct buf *out, const struct spell *spell)
{
	buf_addf(out, "%s for about %s: ",
		 spell->kind == SPELL_CONGESTION	  ? "The path was congested"
		 : spell_counted(spell, COUNTER_DAMAGE)	  ? "The link had errors"
		 : spell_counted(spell, COUNTER_SEQUENCE) ? "Packets were lost or sent again"
							  : "Packets went unacknowledged",
		 show_duration(elapsed(spell->time.start, spell->time.end) + NS_PER_S).text);
	spell_describe_rises(out, spell);
	buf_addc(out, '.');
	if (spell->kind == SPELL_LOSS && !spell_counted(spell, COUNTER_SEQUENCE) &&
	    !spell_counted(spell, COUNTER_DAMAGE))
		buf_adds(out, " A peer that has gone gives the same counts as a path that loses "
			      "packets.");
}

static void describe_victims(struct buf *out, const struct spell *spell)
{
	const struct victims *lost = &spell->outages, *slow = &spell->stalls;

	if (lost->count)
		buf_addf(out, " %s the connection with %s",
			 spell->kind < SPELL_LOSS ? "That took down" : "This host then lost",
			 lost->first);
	if (lost->count > 1)
		buf_addf(out, ", and %s more", show_count(lost->count - 1).text);
	buf_adds(out, lost->count ? "." : "");
	if (slow->count)
		buf_addf(out, " In that time %s I/O%s slow, first to %s; the longest took %s.",
			 show_count(slow->count).text, slow->count == 1 ? " was" : "s were",
			 slow->first, show_duration(slow->longest).text);
}

/* A healthy fabric has congestion, and loses a packet now and then. */
static bool is_costly(const struct spell *spell)
{
	uint64_t total = 0;

	if (spell->kind < SPELL_LOSS || spell->stalls.count || spell->outages.count)
		return true;
	if (spell->kind == SPELL_CONGESTION ||
	    (spell_counted(spell, COUNTER_EXHAUSTED) && !spell_counted(spell, COUNTER_SEQUENCE)))
		return false;
	for (size_t i = 0; i < MAX_RISES; i++)
		total += spell->rises[i].by;
	return spell->samples >= 3 || (spell->samples == 2 && total >= 10);
}

static bool is_news(const struct spell *spell)
{
	if (spell->kind == SPELL_LOSS)
		return spell_shows_loss(spell) && (!spell->is_echo || spell->stalls.count);
	return spell->start_seen || spell->outages.count || spell->stalls.count;
}

void spell_report(struct origin *origin, const struct spell *spell)
{
	static const char *const causes[] = { "gone", "down", "loss", "congestion" };
	static const char *const advice[] = { DEVICE_ADVICE, PORT_ADVICE, LOSS_ADVICE,
					      LOSS_ADVICE };
	struct buf text = { 0 };

	if (!is_news(spell))
		return;
	(spell->kind < SPELL_LOSS ? describe_break : describe_counters)(&text, spell);
	describe_victims(&text, spell);
	claim(origin,
	      &(struct claim){ .rule = RULE_LINK_TROUBLE,
			       .level = is_costly(spell) ? LEVEL_WARNING : LEVEL_NOTE,
			       .cause = causes[spell->kind],
			       .blame = (uintptr_t)spell->port->device +
					(spell->kind == SPELL_GONE ? 0 : spell->port->number),
			       .time = spell->time.start,
			       .period = { spell->time.start, spell_extent(spell).end },
			       .advice = advice[spell->kind],
			       .object = &(struct object){ .device = spell->port->device },
			       .evidence = &spell->evidence },
	      "%s", buf_string(&text));
	buf_free(&text);
}
