/* The printed layout of an event in the schema. */
#pragma once

#include "drivers/driver.h"
#include "schema/events.h"

/* Every field begins with a blank, which the first one does without. */
#define OWN_LAYOUTS(event) LAYOUTS(&(FIELDS_##event(OWN_STEP, LAYOUT_TAIL))[1])

#define OWN_STEP(type, name, ...) SCHEMA_FIELD(OWN_STEP_, type, name)
#define OWN_STEP_(name, kind, stored, format, conversion, detail) \
	" " #name "={" #name ":" #conversion OWN_CHOICES_##kind(detail) "}"

#define OWN_CHOICES_NUMBER(detail)
#define OWN_CHOICES_CALLER(detail)
#define OWN_CHOICES_TEXT(detail)
#define OWN_CHOICES_CHARS(detail)
#define OWN_CHOICES_ENUM(list) list(OWN_CHOICE)
#define OWN_CHOICE(value, enumerator, name) " " #value "=" #name
