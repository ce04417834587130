/* A circular list whose links lie inside its items. The head is a link of its own. */
#pragma once

#include "base/util.h"

struct link {
	struct link *next, *previous;
};

static inline void list_init(struct link *head)
{
	head->next = head->previous = head;
}

static inline bool list_empty(const struct link *head)
{
	return head->next == head;
}

static inline void list_append(struct link *head, struct link *link)
{
	*link = (struct link){ head, head->previous };
	head->previous->next = link;
	head->previous = link;
}

static inline void list_remove(struct link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	list_init(link);
}

/* The body may remove, and free, the link that it is at. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here. */
#define list_for_each(at, head)                                                    \
	for (struct link *at = (head)->next, *after_ = (at)->next; (at) != (head); \
	     (at) = after_, after_ = (at)->next)
/* NOLINTEND(bugprone-macro-parentheses) */
