#include "view/diff/words.h"

#include <inttypes.h>

#include "base/units.h"

const struct kind_words change_kind_words[CHANGE_KIND_COUNT] = {
	[CHANGE_FINDING] = { "finding", "Findings" },
	[CHANGE_VERDICT] = { "verdict", "Verdict" },
	[CHANGE_ENDING] = { "ending", "How processes ended" },
	[CHANGE_JOB] = { "job", "Job" },
	[CHANGE_DEVICE] = { "device", "Devices and ports" },
	[CHANGE_HOST] = { "host", "Hosts" },
	[CHANGE_QP] = { "qp", "Queue pairs" },
	[CHANGE_REFUSAL] = { "refusal", "Refused calls" },
	[CHANGE_REGISTRATION] = { "registration", "Registrations" },
	[CHANGE_TRAFFIC] = { "traffic", "Traffic" },
	[CHANGE_LATENCY] = { "latency", "Latency" },
};

#define ACCESS_ENTRY(value, enumerator, name) { value, #name },

static void add_access(struct buf *out, uint64_t access)
{
	static const struct {
		uint64_t bit;
		const char *name;
	} flags[] = { ACCESS_FLAGS(ACCESS_ENTRY) };
	bool has_any = false;

	buf_addf(out, "0x%" PRIx64, access);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (access & flags[i].bit) {
			buf_addf(out, "%s%s", has_any ? ", " : " (", flags[i].name);
			has_any = true;
		}
	}
	buf_adds(out, has_any ? ")" : "");
}

/* What a code of ibv_modify_qp stands for; may be empty. */
static struct shown meaning_of(enum value_unit unit, uint64_t code)
{
	if (unit == UNIT_TIMEOUT)
		return code ? show_duration(value_timeout(code)) : show_as("for ever");
	if (unit == UNIT_RNR_TIMER)
		return show_duration(value_rnr_delay(code));
	return show_as("%s", unit == UNIT_RNR_RETRIES && code == 7 ? "for ever" : "");
}

static void add_value(struct buf *out, enum value_unit unit, uint64_t value)
{
	struct shown meaning = meaning_of(unit, value);

	if (unit == UNIT_TEXT)
		buf_adds(out, value_text(value));
	else if (unit == UNIT_COUNT)
		buf_adds(out, show_count(value).text);
	else if (unit == UNIT_LIMIT && value == UINT64_MAX)
		buf_adds(out, "unlimited");
	else if (unit == UNIT_BYTES || unit == UNIT_LIMIT)
		buf_adds(out, show_bytes(value).text);
	else if (unit == UNIT_DURATION)
		buf_adds(out, show_duration(value).text);
	else if (unit == UNIT_RATE)
		buf_addf(out, "%g Gb/s", (double)value / 1000);
	else if (unit == UNIT_ACCESS)
		add_access(out, value);
	else
		buf_add_decimal(out, value);
	if (*meaning.text)
		buf_addf(out, " (%s)", meaning.text);
}

static void add_title(struct buf *out, const struct change *change)
{
	const struct attribute_text *text = &attribute_texts[change->attribute];
	const char *label = attribute_label(text);

	if (text->kind == CHANGE_FINDING || text->kind == CHANGE_REFUSAL)
		buf_adds(out, change->subject);
	else if (change->subject && *change->subject)
		buf_addf(out, "%s (%s)", label, change->subject);
	else
		buf_adds(out, label);
}

static void add_scope(struct buf *out, const struct change *change)
{
	const char *noun = change->noun;

	if (noun && !strcmp(noun, "host") && change->ranks.list.count)
		noun = NULL; /* several ranks may share one */
	if (noun)
		buf_addf(out, ", on %s %s%s", show_count(change->objects).text, noun,
			 change->objects > 1 && change->attribute == ATTRIBUTE_ENDING
				 ? "es"
				 : plural(change->objects));
	if (change->device)
		buf_addf(out, " (%s)", change->device);
	if (change->ranks.list.count) {
		buf_adds(out, noun ? " of " : ", on ");
		ranges_describe(out, "rank", &change->ranks);
	}
	/* Where all talk to all, the peers add nothing. */
	if (change->peers.list.count &&
	    (ranges_count(&change->ranks) == 1 ||
	     ranges_count(&change->peers) != ranges_count(&change->ranks))) {
		buf_adds(out, " to ");
		ranges_describe(out, "rank", &change->peers);
	}
}

static void add_values(struct buf *out, const struct change *change)
{
	for (enum diff_side side = GOOD; side < SIDES; side++) {
		buf_adds(out, side == GOOD ? ": " : " -> ");
		add_value(out, attribute_texts[change->attribute].unit, change->values[side]);
		if (change->bytes[side])
			buf_addf(out, " (%s)", show_bytes(change->bytes[side]).text);
	}
}

/* "0 -> 1" would read as a status or as ranks. */
static void add_occurrences(struct buf *out, const struct change *change)
{
	uint64_t good = change->values[GOOD], bad = change->values[BAD];

	if (good && bad)
		buf_addf(out, ": %s -> %s times", show_count(good).text, show_count(bad).text);
	else
		buf_addf(out, ": only in the %s run", bad ? "bad" : "good");
	if ((!good || !bad) && good + bad > 1)
		buf_addf(out, ", %s times", show_count(good + bad).text);
}

void change_describe(struct buf *out, const struct change *change)
{
	enum change_kind kind = change_kind(change);

	add_title(out, change);
	if (kind == CHANGE_FINDING || kind == CHANGE_REFUSAL)
		add_occurrences(out, change);
	else
		add_values(out, change);
	add_scope(out, change);
}

void change_describe_place(struct buf *out, const struct change *change)
{
	struct buf path = { 0 };
	uint64_t more = elapsed(1, ranges_count(&change->sites));

	call_stack_add_path(&path, change->locus ? &change->locus->stack : NULL);
	/* Nothing is sent, and no time is spent, at the place that these are known by. */
	if (path.length &&
	    (change_kind(change) == CHANGE_TRAFFIC || change_kind(change) == CHANGE_LATENCY))
		buf_adds(out, "on QPs created ");
	if (path.length)
		buf_adds(out, buf_string(&path) + strlen(" "));
	if (path.length && more)
		buf_addf(out, ", and at %s other place%s", show_count(more).text, plural(more));
	buf_free(&path);
}
