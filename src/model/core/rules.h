/* What each rule means, how it is decided, and what to do about it. */
#pragma once

#include "base/util.h"

/* An error is proven, a warning suspected or costly; a note says what the trace cannot show. */
enum level { LEVEL_ERROR = 1, LEVEL_WARNING, LEVEL_NOTE };

enum rule {
	RULE_UNMAP_WHILE_REGISTERED,
	RULE_REUSE_WITHOUT_RELEASE,
	RULE_STALE_KEY,
	RULE_OUT_OF_RANGE,
	RULE_ACCESS_DENIED,
	RULE_WRONG_PD,
	RULE_USE_AFTER_UNMAP,
	RULE_REGISTRATION_FAILED,
	RULE_COMPLETION_ERROR,
	RULE_OPERATION_FAILED,
	RULE_DEVICE_ERROR,
	RULE_PROCESS_DIED,
	RULE_BAD_GEOMETRY,
	RULE_PIN_REFCOUNT,
	RULE_RNR_EXHAUSTED,
	RULE_TIMER_LOST,
	RULE_REGION_LEAK,
	RULE_PIN_LEAK,
	RULE_PIN_STALE,
	RULE_PIN_THRASH,
	RULE_RNR_STALL,
	RULE_RNR_BAD_DELAY,
	RULE_TIMER_LATE,
	RULE_LONG_EXPOSURE,
	RULE_CONNECTION_LOST,
	RULE_REQUEST_OUTSTANDING,
	RULE_EVENTS_LOST,
	RULE_NOT_VISIBLE,
	RULE_COUNT,
};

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
