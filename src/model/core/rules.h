/* What each rule means, how it is decided, and what to do about it. */
#pragma once

#include "base/util.h"

/* An error is proven, a warning suspected or costly; a note says what the trace cannot show. */
enum level { LEVEL_ERROR = 1, LEVEL_WARNING, LEVEL_NOTE };

enum rule {
#define RULE(id, ...) RULE_##id,
#include "model/core/rules.def"
#undef RULE
	RULE_COUNT,
};

_Static_assert(RULE_COUNT <= 64, "a set of rules is a word");

struct rule_text {
	const char *name;
	enum level level;
	const char *summary;
	const char *decided;
	const char *advice;
};

extern const struct rule_text rule_texts[RULE_COUNT];

bool rule_find(const char *name, enum rule *rule);
const char *level_name(enum level level);
