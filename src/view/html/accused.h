/* Which lives the findings are about. The findings are of the first pass, and the lives of the
 * second. */
#pragma once

#include "view/html/sheet.h"

struct accused {
	VECTOR(struct accusation) list; /* in the order of the findings */
	struct map names;		/* so that most lives need no look through the list */
};

enum { MAX_CHARGES = 8 };

/* Findings, by their place. */
struct charges {
	size_t findings[MAX_CHARGES];
	size_t count;
};

struct involvement {
	struct charges named;	/* it is one of the first lives of an object that they name */
	struct charges led;	/* it is the best so far to tell of their first object */
	struct charges touched; /* they name it, or its process, peer or device, in its time */
};

void accused_init(struct accused *accused, const struct sheet *sheet);

/* Once for each life. */
struct involvement accused_examine(struct accused *accused, const struct life *life);
void accused_free(struct accused *accused);
