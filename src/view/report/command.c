#include "view/report/command.h"

#include <inttypes.h>

#include "base/units.h"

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

/* Without them, `explain` would judge the object otherwise than the report did. */
static void add_changed_settings(struct buf *out, const struct settings *used)
{
	for_each_model(id) {
		for_each_threshold(threshold, id) {
			uint64_t value = settings_threshold(
				used, id, (size_t)(threshold - models[id]->thresholds));

			if (value != threshold->usual)
				buf_addf(out, " --%s %s", threshold->name,
					 threshold_show(threshold, value).text);
		}
	}
	if (used->page_size)
		buf_addf(out, " --page-size %" PRIu64, used->page_size);
}

static void add_explain(struct command_text out, const struct object *object,
			const struct settings *settings)
{
	buf_adds(out.head, "rdmatrace explain ");
	add_file_argument(out.head, object->trace->name);
	if (object->has & HAS_KEY)
		buf_addf(out.tail, " --key 0x%x", object->key);
	else if (object->has & HAS_QPN)
		buf_addf(out.tail, " --qp 0x%x", object->qpn);
	else if (object->has & HAS_ADDR)
		buf_addf(out.tail, " --addr 0x%" PRIx64, object->addr);
	else
		buf_addf(out.tail, object->has & HAS_MR ? " --mr %" PRIu64 : " --mr 0x%" PRIx64,
			 object->mr);
	/* A key comes round again every 256 uses. */
	if (object->has & HAS_KEY && object->has & HAS_XID)
		buf_addf(out.tail, " --xid 0x%x", object->xid);
	add_changed_settings(out.tail, settings);
}

static void add_window(struct command_text out, const struct trace *trace, struct stretch time)
{
	add_file_argument(out.head, trace->name);
	buf_addf(out.tail, " --from %s --to %s", show_time(time.start).text,
		 show_time(time.end).text);
}

/* A wait is dated by its start, and a death by an estimate, but their events come later. */
static uint64_t end_of_evidence(const struct finding *finding)
{
	uint64_t end = finding->time + finding->outage;
	struct exhibit exhibit;

	for (size_t at = 0; evidence_next(&finding->evidence, &at, &exhibit);)
		if (exhibit.event.type->trace == finding->trace)
			end = max_u64(end, exhibit.event.time);
	return end;
}

void finding_command(struct buf *out, const struct finding *finding,
		     const struct settings *settings)
{
	const struct command_text text = { out, out };
	const uint64_t margin = 10 * NS_PER_MS;

	if (!finding->evidence.count || finding->trace->is_log)
		return;
	if (object_has_name(&finding->objects[0])) {
		add_explain(text, &finding->objects[0], settings);
		return;
	}
	buf_adds(out, "rdmatrace print ");
	add_window(text, finding->trace,
		   (struct stretch){ elapsed(margin, finding->time),
				     end_of_evidence(finding) + margin });
}

void life_command(struct command_text out, const struct life *life, const struct settings *settings)
{
	if (object_has_name(&life->object)) {
		add_explain(out, &life->object, settings);
		return;
	}
	buf_addf(out.head, "rdmatrace list %s ", life->kind->plural);
	add_window(out, life->object.trace,
		   (struct stretch){ life->start_time, life->start_time + NS_PER_US });
}
