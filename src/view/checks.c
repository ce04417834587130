#include "view/checks.h"

#include "base/json.h"
#include "view/text.h"

enum { TEXT_COLUMN = 26 };

static const char *const state_names[] = { "ok", "info", "warning", "missing" };

void checks_text(struct output *out, const struct checklist *list)
{
	static const enum style styles[] = { STYLE_GOOD, STYLE_DIM, STYLE_WARNING, STYLE_ERROR };
	const char *section = NULL;

	for (size_t i = 0; i < list->checks.count; i++) {
		const struct check *check = &list->checks.items[i];

		if (check->section != section) {
			buf_adds(&out->buf, section ? "\n" : "");
			text_put(out, STYLE_BOLD, "%s", section = check->section);
			text_newline(out);
		}
		text_put(out, styles[check->state], "  %-9s", state_names[check->state]);
		text_put(out, STYLE_PLAIN, "%-14s ", check->subject);
		text_wrap(out, TEXT_COLUMN, span_of(check->text));
		if (check->cure) {
			text_put(out, STYLE_BOLD, "%*sCure: ", TEXT_COLUMN, "");
			text_put(out, STYLE_PLAIN, "%s", check->cure);
			text_newline(out);
		}
	}
}

void checks_json(struct output *out, const struct checklist *list)
{
	struct json json = { .out = &out->buf, .pretty = true };

	json_object(&json, NULL);
	json_array(&json, "checks");
	for (size_t i = 0; i < list->checks.count; i++) {
		const struct check *check = &list->checks.items[i];

		json_object(&json, NULL);
		json_string(&json, "section", check->section);
		json_string(&json, "subject", check->subject);
		json_string(&json, "state", state_names[check->state]);
		json_string(&json, "text", check->text);
		if (check->cure)
			json_string(&json, "cure", check->cure);
		json_object_end(&json);
	}
	json_array_end(&json);
	json_object_end(&json);
	text_newline(out);
}
