#include "model/core/rules.h"

const struct rule_text rule_texts[RULE_COUNT] = {
#define RULE(id, ...) { __VA_ARGS__ },
#include "model/core/rules.def"
#undef RULE
};

bool rule_find(const char *name, enum rule *rule)
{
	for (enum rule candidate = 0; candidate < RULE_COUNT; candidate++) {
		if (!strcmp(name, rule_texts[candidate].name)) {
			*rule = candidate;
			return true;
		}
	}
	return false;
}

const char *level_name(enum level level)
{
	return level == LEVEL_ERROR ? "error" : level == LEVEL_WARNING ? "warning" : "note";
}
