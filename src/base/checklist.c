#include "base/checklist.h"

#include "base/buf.h"

void checklist_add(struct checklist *list, enum check_state state, const char *subject,
		   const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	*vector_push(&list->checks) =
		(struct check){ list->section, xstrdup(subject), state, buf_string(&text), NULL };
}

void checklist_cure(struct checklist *list, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	list->checks.items[list->checks.count - 1].cure = buf_string(&text);
}

void checklist_free(struct checklist *list)
{
	for (size_t i = 0; i < list->checks.count; i++) {
		free(list->checks.items[i].subject);
		free(list->checks.items[i].text);
		free(list->checks.items[i].cure);
	}
	free(list->checks.items);
}
