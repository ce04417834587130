#include "trace/pairs.h"

static bool scan_name(struct scan *scan, struct span *name)
{
	struct scan next = *scan;

	while (scan_word(&next).length && scan_char(&next, '.'))
		;
	*name = (struct span){ scan->at, (size_t)(next.at - scan->at) };
	if (!name->length || !scan_char(&next, '='))
		return false;
	*scan = next;
	return true;
}

/* Moves to the start of the next word that is followed by "=". Returns where the text before ends.
 */
static const char *skip_to_name(struct scan *scan)
{
	for (;;) {
		scan_to_blank(scan);

		const char *end = scan->at;
		struct span name;

		scan_blanks(scan);

		struct scan ahead = *scan;

		if (scan_done(scan) || scan_name(&ahead, &name))
			return end;
	}
}

bool pairs_next(struct scan *scan, struct span *name, struct span *value)
{
	if (!scan_name(scan, name)) {
		skip_to_name(scan);
		if (!scan_name(scan, name))
			return false;
	}
	value->text = scan->at;
	value->length = (size_t)(skip_to_name(scan) - value->text);
	return true;
}
