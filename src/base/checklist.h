/* The results of examining something, each with its cure. Zeroed is empty. */
#pragma once

#include "base/alloc.h"
#include "base/util.h"

enum check_state { CHECK_OK, CHECK_INFO, CHECK_WARNING, CHECK_MISSING };

struct check {
	const char *section; /* static */
	char *subject;
	enum check_state state;
	char *text;
	char *cure; /* a command, or what to change; may be NULL */
};

struct checklist {
	VECTOR(struct check) checks;
	const char *section; /* of those that are added next */
};

void checklist_add(struct checklist *list, enum check_state state, const char *subject,
		   const char *format, ...) PRINTF_LIKE(4, 5);

/* For the check that was added last. */
void checklist_cure(struct checklist *list, const char *format, ...) PRINTF_LIKE(2, 3);

void checklist_free(struct checklist *list);
