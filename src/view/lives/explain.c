#include "view/lives/explain.h"

#include <inttypes.h>

#include "base/units.h"
#include "view/lives/story.h"
#include "view/report/report.h"
#include "view/text.h"

static bool covers(const struct object *object, uint64_t start, uint64_t address)
{
	return object->has & HAS_ADDR && (address - start < object->len || address == start);
}

/* `region` may be NULL. Beside a key, an address is to be translated, and selects nothing. */
static bool fits(const struct object *question, const struct object *object,
		 const struct region *region)
{
	unsigned asked = question->has;
	uint32_t key_mask = region && region->key_may_lag ? ~0xffU : ~0U;

	bool is_lkey = region && region->has_access && region->lkey == question->key;

	if (asked & HAS_KEY && !is_lkey &&
	    (!(object->has & HAS_KEY) || (object->key ^ question->key) & key_mask))
		return false;
	if (asked & HAS_MR &&
	    (!(object->has & (HAS_MR | HAS_MR_POINTER)) || object->mr != question->mr))
		return false;
	if (asked & HAS_QPN && (!(object->has & HAS_QPN) || object->qpn != question->qpn))
		return false;
	if (asked & HAS_XID && (!(object->has & HAS_XID) || object->xid != question->xid))
		return false;
	return !(asked & HAS_ADDR) || asked & HAS_KEY ||
	       covers(object, object->addr, question->addr) ||
	       (region && region->user_address &&
		covers(object, region->user_address, question->addr));
}

void explanation_take(struct explanation *explanation, const struct life *life)
{
	const struct region *region = life->kind == LIFE_REGION ? region_of(life) : NULL;

	if (life->kind == LIFE_BUFFER || !fits(&explanation->question, &life->object, region) ||
	    ++explanation->found > explanation->limit)
		return;

	struct output story = output_in_memory(&explanation->style);

	story_tell(&story, life);
	if (region && explanation->question.has & HAS_ADDR)
		story_translate(&story, region, explanation->question.addr);
	*vector_push(&explanation->told) =
		(struct told_life){ life->start_time, buf_string(&story.buf) };
	*vector_push(&explanation->objects) = life->object;
}

static int compare_starts(const void *left, const void *right)
{
	const struct told_life *a = left, *b = right;

	return a->start_time < b->start_time ? -1 : a->start_time > b->start_time;
}

static bool concerns(const struct explanation *explanation, const struct finding *finding)
{
	for (size_t i = 0; i < finding->object_count; i++) {
		const struct object *object = &finding->objects[i];

		if (fits(&explanation->question, object, NULL))
			return true;
		for (size_t k = 0; object->has & HAS_KEY && k < explanation->objects.count; k++) {
			const struct object *told = &explanation->objects.items[k];

			if (told->has & HAS_KEY && told->key == object->key &&
			    told->addr == object->addr)
				return true;
		}
	}
	return false;
}

static bool write_qps(const struct explanation *explanation, struct output *out,
		      const struct rnr_totals *totals)
{
	struct buf text = { 0 };

	for (size_t i = 0; explanation->question.has & HAS_QPN && i < totals->qps.count; i++) {
		const struct qp_summary *qp = &totals->qps.items[i];

		if (!fits(&explanation->question, &qp->object, NULL))
			continue;
		text.length = 0;
		object_describe(&text, &qp->object);
		buf_adds(&text, ", ");
		story_describe_qp(&text, qp);
		page_text(out, STYLE_BOLD, "%s", buf_string(&text));
		page_newline(out);
	}

	bool any = text.length;

	buf_free(&text);
	return any;
}

bool explanation_write(struct explanation *explanation, struct output *out,
		       const struct analysis *analysis)
{
	bool any = write_qps(explanation, out, &analysis->rnr);

	if (explanation->told.count)
		qsort(explanation->told.items, explanation->told.count, sizeof(struct told_life),
		      compare_starts);
	for (size_t i = 0; i < explanation->told.count; i++) {
		if (any)
			page_newline(out);
		buf_adds(&out->buf, explanation->told.items[i].story);
		any = true;
	}
	if (explanation->found > explanation->told.count) {
		page_newline(out);
		page_text(out, STYLE_PLAIN, "And %s more; --limit shows them.",
			  show_count(explanation->found - explanation->told.count).text);
		page_newline(out);
	}
	for (size_t i = 0; i < analysis->findings.list.count; i++) {
		const struct finding *finding = &analysis->findings.list.items[i];

		if (concerns(explanation, finding) || (any && finding->rule == RULE_EVENTS_LOST)) {
			report_finding(out, analysis, finding);
			any = true;
		}
	}
	return any;
}

void explanation_free(struct explanation *explanation)
{
	for (size_t i = 0; i < explanation->told.count; i++)
		free(explanation->told.items[i].story);
	free(explanation->told.items);
	free(explanation->objects.items);
}

static void add_file_argument(struct buf *out, const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:@/";

	if (!strcmp(name, STANDARD_INPUT)) {
		buf_addc(out, '-');
		return;
	}
	buf_adds(out, *name == '-' ? "./" : "");
	if (!name[strspn(name, plain)]) {
		buf_adds(out, name);
		return;
	}
	buf_addc(out, '\'');
	for (; *name; name++)
		*name == '\'' ? buf_adds(out, "'\\''") : buf_addc(out, *name);
	buf_addc(out, '\'');
}

static void add_count_option(struct buf *out, const char *name, uint64_t value, uint64_t usual)
{
	if (value != usual)
		buf_addf(out, " --%s %" PRIu64, name, value);
}

static void add_time_option(struct buf *out, const char *name, uint64_t ns, uint64_t usual)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	if (ns == usual)
		return;
	for (; unit < 3 && ns % 1000 == 0; unit++)
		ns /= 1000;
	buf_addf(out, " --%s %" PRIu64 "%s", name, ns, units[unit]);
}

/* Without them, `explain` would judge the object otherwise than the report did. */
static void add_changed_settings(struct buf *out, const struct settings *used)
{
	const struct settings *usual = &default_settings;

	add_time_option(out, "long-exposure", used->long_exposure, usual->long_exposure);
	add_time_option(out, "rnr-stall", used->rnr_stall, usual->rnr_stall);
	add_time_option(out, "timer-late", used->timer_late, usual->timer_late);
	add_time_option(out, "timer-lost", used->timer_lost, usual->timer_lost);
	add_time_option(out, "pin-leak", used->pin_leak, usual->pin_leak);
	add_count_option(out, "pin-thrash", used->pin_thrash, usual->pin_thrash);
	add_count_option(out, "page-size", used->page_size, usual->page_size);
}

void finding_command(struct buf *out, const struct finding *finding,
		     const struct settings *settings)
{
	const struct object *object = &finding->objects[0];
	bool has_name = object->has & (HAS_KEY | HAS_QPN | HAS_ADDR | HAS_MR | HAS_MR_POINTER);

	if (!finding->evidence.count)
		return;
	buf_adds(out, has_name ? "rdmatrace explain " : "rdmatrace print ");
	add_file_argument(out, object->trace->name);
	if (object->has & HAS_KEY)
		buf_addf(out, " --key 0x%x", object->key);
	else if (object->has & HAS_QPN)
		buf_addf(out, " --qp 0x%x", object->qpn);
	else if (object->has & HAS_ADDR)
		buf_addf(out, " --addr 0x%" PRIx64, object->addr);
	else if (has_name)
		buf_addf(out, object->has & HAS_MR ? " --mr %" PRIu64 : " --mr 0x%" PRIx64,
			 object->mr);
	else
		buf_addf(out, " --from %s --to %s",
			 show_time(elapsed(10 * NS_PER_MS, finding->time)).text,
			 show_time(finding->time + 10 * NS_PER_MS).text);
	/* A key comes round again every 256 uses. */
	if (object->has & HAS_KEY && object->has & HAS_XID)
		buf_addf(out, " --xid 0x%x", object->xid);
	if (has_name)
		add_changed_settings(out, settings);
}
