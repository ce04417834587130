#include "drivers/log/grammar.h"

#include <assert.h>
#include <pthread.h>

#include "drivers/driver.h"

/* Most of a log is other text, so each place in it costs one look-up by the bytes that start there.
 */
enum { START_BITS = 14, MOST_FORMS = UINT8_MAX };

struct form {
	struct layout layout;
	const struct driver_event *event;
	uint8_t next; /* with the same start; 0 for none */
};

static struct form forms[MOST_FORMS + 1];
static uint8_t form_count, by_start[1 << START_BITS];
static uint8_t at_line_end; /* those that start with a field */

static inline size_t start_of(const char *text)
{
	uint32_t word;

	memcpy(&word, text, sizeof(word));
	return word * UINT32_C(0x9e3779b1) >> (32 - START_BITS);
}

static void add_form(const struct driver *driver, const struct driver_event *event,
		     const char *pattern)
{
	uint8_t *place = *pattern == '{' ? &at_line_end : &by_start[start_of(pattern)];

	assert(form_count < MOST_FORMS && (*pattern == '{' || strcspn(pattern, "{") >= 4));
	while (*place)
		place = &forms[*place].next;
	*place = ++form_count;
	forms[form_count].event = event;
	layout_compile(&forms[form_count].layout, pattern, 0, driver->fields);
}

static void compile_forms(void)
{
	for (size_t i = 0; i < driver_count; i++)
		for (const struct driver_event *event = drivers[i]->events;
		     driver_reads_logs(drivers[i]) && event->name; event++)
			for (const char *const *pattern = event->layouts; *pattern; pattern++)
				add_form(drivers[i], event, *pattern);
}

struct search {
	struct span line;
	bool unterminated;
	const struct driver_event *found;
	size_t at, end;
};

/* Whether the search is over. */
static bool try_form(struct search *search, const struct form *form, size_t at)
{
	struct span text = { search->line.text + at,
			     min_u64(search->line.length - at, LOG_LONGEST_PART) };
	bool is_general = form->event->flags & EVENT_GENERAL;
	uint64_t cells[LAYOUT_MAX_FIELDS];

	if ((is_general && search->found) ||
	    !layout_match(&form->layout, text, search->unterminated, cells))
		return false;
	search->found = form->event;
	search->at = at;
	search->end = search->line.length;

	const struct layout_step *last = &form->layout.steps.items[form->layout.steps.count - 1];

	if (form->event->flags & EVENT_SHORT && last[-1].takes_rest)
		search->end =
			at + text.length -
			layout_cell_text(cells[last[-1].cell], text.text + text.length).length;
	return !is_general;
}

/* Such a form is tried on as many of the line's last words as it has fields. */
static void try_line_end(struct search *search, const struct form *form)
{
	size_t at = search->line.length;

	for (size_t words = form->layout.steps.count - 1; words--;)
		at = word_start(search->line.text, 0, skip_blanks_back(search->line.text, at));
	/* A launcher's tag may touch the first. */
	for (size_t i = at; i < search->line.length && !is_blank(search->line.text[i]); i++)
		if (search->line.text[i] == ':')
			at = i + 1;
	try_form(search, form, at);
}

static void search_line(struct search *search)
{
	const struct span line = search->line;

	for (size_t at = 0; at + sizeof(uint32_t) <= line.length; at++)
		for (uint8_t form = by_start[start_of(line.text + at)]; unlikely(form);
		     form = forms[form].next)
			if (try_form(search, &forms[form], at))
				return;
	for (uint8_t form = at_line_end; form && !search->found; form = forms[form].next)
		try_line_end(search, &forms[form]);
}

static bool find(struct span line, bool unterminated, struct log_match *match)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct search search = { .line = line, .unterminated = unterminated };

	pthread_once(&once, compile_forms);
	search_line(&search);
	if (search.found)
		*match = (struct log_match){ search.found->name, search.at, search.end,
					     !(search.found->flags & EVENT_NOT_RDMA) };
	return search.found;
}

const struct log_grammar drivers_log_grammar = { find, driver_knows_event };
