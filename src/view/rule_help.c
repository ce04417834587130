#include "view/rule_help.h"

#include "view/text.h"

void rule_help_list(struct output *out)
{
	for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
		const struct rule_text *text = &rule_texts[rule];

		text_put(out, STYLE_BOLD, "%-24s", text->name);
		text_put(out, level_style(text->level), "%-9s", level_name(text->level));
		text_put(out, STYLE_PLAIN, "%s", text->summary);
		text_newline(out);
	}
}

void rule_help_show(struct output *out, enum rule rule)
{
	const struct rule_text *text = &rule_texts[rule];

	text_put(out, STYLE_BOLD, "%s ", text->name);
	text_put(out, level_style(text->level), "(%s)", level_name(text->level));
	text_newline(out);
	text_prose(out, 2, "", text->summary);
	text_heading(out, "How it is decided");
	text_prose(out, 2, "", text->decided);
	text_heading(out, "What to do");
	text_prose(out, 2, "", text->advice);
}
