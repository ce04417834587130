#include "trace/text/prose.h"

#include <strings.h>

#include "base/scan.h"

static bool next_word(struct scan *scan, struct span *word)
{
	scan_blanks(scan);
	word->text = scan->at;
	scan_to_blank(scan);
	word->length = (size_t)(scan->at - word->text);
	return word->length;
}

static bool is_ellipsis(struct span word)
{
	static const char *const forms[] = { "...",   "....",  "[...]",	       "[..]",
					     "(...)", "<...>", "\xe2\x80\xa6", "[\xe2\x80\xa6]" };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (span_is(word, forms[i]))
			return true;
	return false;
}

static bool is_english(struct span word)
{
	static const char *const common[] = {
		"the",	"and",	 "then",  "later",   "after",	"before",  "we",      "is",
		"are",	"this",	 "that",  "but",     "here",	"there",   "when",    "why",
		"what", "which", "it",	  "you",     "see",	"again",   "until",   "finally",
		"snip", "lines", "other", "snipped", "skipped", "omitted", "trimmed", "thanks",
	};
	struct scan scan = scan_of(word);

	while (!scan_done(&scan) && *scan.at && strchr("([<*", *scan.at))
		scan.at++;
	word = scan_word(&scan);
	while (!scan_done(&scan) && *scan.at && strchr(")]>*,.:;!?", *scan.at))
		scan.at++;
	for (size_t i = 0; scan_done(&scan) && word.length && i < ARRAY_SIZE(common); i++)
		if (strlen(common[i]) == word.length &&
		    !strncasecmp(word.text, common[i], word.length))
			return true;
	return false;
}

size_t prose_start(struct span text)
{
	struct scan scan = scan_of(text);
	struct span word;

	while (next_word(&scan, &word))
		if (is_ellipsis(word) || is_english(word))
			return (size_t)(word.text - text.text);
	return text.length;
}

bool prose_marks_a_cut(struct span line)
{
	static const char *const cuts[] = { "...",  "[..]",  "\xe2\x80\xa6", "snip", "skip", "omit",
					    " cut", "lines", "```",	     "--",   "~~~" };

	for (size_t i = 0; i < ARRAY_SIZE(cuts); i++)
		if (span_has(line, cuts[i]))
			return true;
	return false;
}

static bool has_sign(struct span word)
{
	for (size_t i = 0; i < word.length; i++)
		if (is_digit(word.text[i]) || (word.text[i] && strchr("=_/|", word.text[i])))
			return true;
	return false;
}

bool prose_is_capitalised(struct span line)
{
	struct scan scan = scan_of(line);
	struct span first;

	return next_word(&scan, &first) && first.text[0] >= 'A' && first.text[0] <= 'Z' &&
	       (first.length == 1 || first.text[1] >= 'a');
}

/* Prose is mostly plain words, and a payload has digits or signs in most. */
enum likeness prose_likeness(struct span line)
{
	struct scan scan = scan_of(line);
	struct span word;
	unsigned plain = 0, technical = 0;
	char last = '.';

	if (prose_marks_a_cut(line) || prose_start(line) < line.length)
		return LIKE_PROSE;
	while (next_word(&scan, &word)) {
		last = word.text[word.length - 1];
		technical += has_sign(word);
		plain += !has_sign(word);
	}

	bool has_field = span_has(line, "=") || span_has(line, "0x");

	if (strchr(".!?", last) || (last == ':' && !has_field) || plain > 3 + 2 * technical)
		return LIKE_PROSE;
	if (plain > technical && (prose_is_capitalised(line) || (!technical && plain > 2)))
		return LIKE_PROSE;
	return has_field || technical > plain ? LIKE_PAYLOAD : LIKE_EITHER;
}
