/* What can differ between two runs. attributes.def has the list. */
#pragma once

#include "base/util.h"
#include "schema/objects.h"

enum change_kind {
	CHANGE_FINDING,
	CHANGE_VERDICT,
	CHANGE_ENDING,
	CHANGE_JOB,
	CHANGE_DEVICE,
	CHANGE_HOST,
	CHANGE_QP,
	CHANGE_REFUSAL,
	CHANGE_REGISTRATION,
	CHANGE_TRAFFIC,
	CHANGE_LATENCY,
	CHANGE_KIND_COUNT,
};

enum value_unit {
	UNIT_TEXT,
	UNIT_NUMBER,
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_LIMIT,    /* bytes, or UINT64_MAX for none */
	UNIT_DURATION, /* nanoseconds */
	UNIT_RATE,     /* Mb/s */
	/* These are as ibv_modify_qp takes them. */
	UNIT_TIMEOUT,
	UNIT_RNR_RETRIES,
	UNIT_RNR_TIMER,
	UNIT_ACCESS,
};

/* The call that sets an attribute of a QP. */
enum setup_step { STEP_CREATE, STEP_RTR, STEP_RTS, STEP_COUNT };

enum attribute {
#define ATTRIBUTE(id, ...) ATTRIBUTE_##id,
#include "job/diff/attributes.def"
#undef ATTRIBUTE
	ATTRIBUTE_COUNT,
};

struct attribute_text {
	const char *name;
	enum change_kind kind;
	enum value_unit unit;
	const char *label; /* for people; NULL if the name will do */
	enum setup_step step;
	bool follows_host; /* so it moves between ranks when they are placed anew */
};

extern const struct attribute_text attribute_texts[ATTRIBUTE_COUNT];

static inline const char *attribute_label(const struct attribute_text *text)
{
	return text->label ? text->label : text->name;
}

/* Of UNIT_TEXT, it is the address of a text in the lexicon. */
static inline const char *value_text(uint64_t value)
{
	return (const char *)(uintptr_t)value;
}

/* Of UNIT_TIMEOUT and of UNIT_RNR_TIMER, in nanoseconds. */
uint64_t value_timeout(uint64_t code);
uint64_t value_rnr_delay(uint64_t code);
