/* Programs are written against these keys: add freely, but never rename or retype one. */
#include "view/diff/diff.h"
#include "view/diff/words.h"
#include "view/json_parts.h"
#include "view/report/job.h"

static void write_run(struct json *json, const char *key, const struct diff_run *run)
{
	json_object(json, key);
	json_string(json, "path", run->name);
	json_uint(json, "files", run->files);
	json_string(json, "result", result_name(run->result));
	json_ranges(json, "ranks", &run->ranks);
	json_object_end(json);
}

static void write_value(struct json *json, const char *key, enum value_unit unit, uint64_t value)
{
	if (unit == UNIT_TEXT)
		json_string(json, key, value_text(value));
	else if (unit == UNIT_DURATION)
		json_microseconds(json, key, value);
	else if (unit == UNIT_LIMIT)
		json_int(json, key, (int64_t)value);
	else
		json_uint(json, key, value);
}

static void write_finding(struct json *json, const struct sample *sample)
{
	json_string(json, "rule", rule_texts[sample->finding.rule].name);
	json_string(json, "level", level_name(sample->finding.level));
	json_string(json, "detail", sample->finding.message);
}

static void write_change(struct json *json, const struct change *change)
{
	const struct attribute_text *attribute = &attribute_texts[change->attribute];
	struct buf text = { 0 };

	json_object(json, NULL);
	json_string(json, "kind", change_kind_words[attribute->kind].name);
	json_string(json, "attribute", attribute->name);
	if (change->subject && *change->subject)
		json_string(json, "subject", change->subject);
	write_value(json, "good", attribute->unit, change->values[GOOD]);
	write_value(json, "bad", attribute->unit, change->values[BAD]);
	change_describe(&text, change);
	json_span(json, "message", buf_span(&text));
	if (change->finding)
		write_finding(json, change->finding);
	if (change->noun)
		json_uint(json, "count", change->objects);
	json_ranges(json, "ranks", &change->ranks);
	json_ranges(json, "peer_ranks", &change->peers);
	if (change->device)
		json_string(json, "device", change->device);
	if (change->locus && change->locus->stack.frames.count) {
		json_uint(json, "places", ranges_count(&change->sites));
		json_stack(json, "stack", &change->locus->stack);
	}
	json_object_end(json);
	buf_free(&text);
}

void diff_write_json(struct output *out, const struct diff *diff)
{
	struct json json = { .out = &out->buf, .pretty = true };

	json_object(&json, NULL);
	json_uint(&json, "schema", 1);
	write_run(&json, "good", &diff->runs[GOOD]);
	write_run(&json, "bad", &diff->runs[BAD]);
	json_array(&json, "differences");
	for (size_t i = 0; i < diff->changes.list.count; i++)
		write_change(&json, diff->changes.list.items[i]);
	json_array_end(&json);
	json_uint(&json, "differences_left_out", changes_count_left_out(&diff->changes));
	json_array(&json, "not_compared");
	for (size_t i = 0; i < diff->not_compared.count; i++)
		json_string(&json, NULL, diff->not_compared.items[i]);
	json_array_end(&json);
	json_object_end(&json);
	buf_addc(&out->buf, '\n');
}
