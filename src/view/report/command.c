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

void finding_command(struct buf *out, const struct finding *finding,
		     const struct settings *settings)
{
	const struct object *object = &finding->objects[0];
	bool has_name = object->has & (HAS_KEY | HAS_QPN | HAS_ADDR | HAS_MR | HAS_MR_POINTER);

	if (!finding->evidence.count || finding->trace->is_log)
		return;
	buf_adds(out, has_name ? "rdmatrace explain " : "rdmatrace print ");
	add_file_argument(out, (has_name ? object->trace : finding->trace)->name);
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
			 show_time(finding->time + finding->outage + 10 * NS_PER_MS).text);
	/* A key comes round again every 256 uses. */
	if (object->has & HAS_KEY && object->has & HAS_XID)
		buf_addf(out, " --xid 0x%x", object->xid);
	if (has_name)
		add_changed_settings(out, settings);
}
