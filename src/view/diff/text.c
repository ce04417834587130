#include "view/text.h"

#include "view/diff/diff.h"
#include "view/diff/words.h"

enum { SHOWN_OF_A_KIND = 8, DETAIL_INDENT = 4 };

static void write_run(struct output *out, const char *label, const struct diff_run *run)
{
	text_put(out, STYLE_PLAIN, "  %-5s %s (", label, run->name);
	if (run->files > 1)
		text_put(out, STYLE_PLAIN, "%s files, ", show_count(run->files).text);
	text_put(out, STYLE_PLAIN, "%s)", result_name(run->result));
	text_newline(out);
}

static void write_summary(struct output *out, const struct diff *diff)
{
	uint64_t count = diff->changes.list.count + changes_count_left_out(&diff->changes);

	if (count)
		text_put(out, STYLE_WARNING, "%s difference%s%s.", show_count(count).text,
			 plural(count), count > 1 ? ", the likeliest cause first" : "");
	else
		text_put(out, STYLE_GOOD, "No differences%s.",
			 diff->not_compared.count ? " in what could be compared" : "");
	text_newline(out);
	write_run(out, "Good:", &diff->runs[GOOD]);
	write_run(out, "Bad:", &diff->runs[BAD]);
}

static void write_lines(struct output *out, size_t indent, size_t margin, struct span text)
{
	buf_fill(&out->buf, ' ', indent);
	text_wrap(out, margin, text);
}

static void write_change(struct output *out, const struct change *change)
{
	struct buf text = { 0 };

	change_describe(&text, change);
	write_lines(out, 2, DETAIL_INDENT, buf_span(&text));
	text.length = 0;
	change_describe_place(&text, change);
	if (text.length)
		write_lines(out, DETAIL_INDENT, DETAIL_INDENT, buf_span(&text));
	if (change->finding)
		write_lines(out, DETAIL_INDENT, DETAIL_INDENT,
			    span_of(change->finding->finding.message));
	buf_free(&text);
}

static void write_kind(struct output *out, const struct changes *changes, enum change_kind kind,
		       size_t most)
{
	uint64_t count = 0;

	for (size_t i = 0; i < changes->list.count; i++) {
		if (change_kind(changes->list.items[i]) != kind)
			continue;
		if (!count)
			text_heading(out, change_kind_words[kind].heading);
		if (count++ < most)
			write_change(out, changes->list.items[i]);
	}

	uint64_t more = elapsed(most, count) + changes->left_out[kind];

	if (!more)
		return;
	text_put(out, STYLE_DIM, "  and %s more%s", show_count(more).text,
		 count > most ? "; see --full" : "");
	text_newline(out);
}

void diff_write_text(struct output *out, const struct diff *diff, bool in_full)
{
	write_summary(out, diff);
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		write_kind(out, &diff->changes, kind, in_full ? CHANGES_LISTED : SHOWN_OF_A_KIND);
	if (diff->not_compared.count)
		text_heading(out, "Not compared");
	for (size_t i = 0; i < diff->not_compared.count; i++)
		write_lines(out, 2, DETAIL_INDENT, span_of(diff->not_compared.items[i]));
}
