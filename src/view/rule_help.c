#include "view/rule_help.h"

#include "view/text.h"

void rule_help_list(struct output *out)
{
	for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
		const struct rule_text *text = &rule_texts[rule];

		page_text(out, STYLE_BOLD, "%-24s", text->name);
		page_text(out, level_style(text->level), "%-9s", level_name(text->level));
		page_text(out, STYLE_PLAIN, "%s", text->summary);
		page_newline(out);
	}
}

void rule_help_show(struct output *out, enum rule rule)
{
	const struct rule_text *text = &rule_texts[rule];

	page_text(out, STYLE_BOLD, "%s ", text->name);
	page_text(out, level_style(text->level), "(%s)", level_name(text->level));
	page_newline(out);
	page_prose(out, 2, "", text->summary);
	page_heading(out, "How it is decided");
	page_prose(out, 2, "", text->decided);
	page_heading(out, "What to do");
	page_prose(out, 2, "", text->advice);
}
