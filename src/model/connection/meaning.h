/* What a failure to connect means, and what to do about it. */
#pragma once

#include "model/connection/route.h"

enum { REJECT_NO_LISTENER = 8, REJECT_STALE = 10, REJECT_BY_PROGRAM = 28 };

struct meaning {
	const char *text;
	const char *advice; /* NULL for the rule's own */
};

bool cm_event_is_failure(uint32_t event);
struct meaning cm_failure_meaning(enum cm_event event, int32_t status);
bool meaning_is_no_listener(struct meaning meaning);

/* The rest of a sentence, with the codes that dmesg has. */
void refusal_reason_describe(struct buf *out, struct refusal_reason reason);
const char *refusal_reason_advice(struct refusal_reason reason);
