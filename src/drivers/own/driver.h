/*
 * Drivers for the events in the schema. A handler gets its event as a structure of the same name:
 *
 *   static void on_destroy(const struct driver_call *call, const struct verbs_qp_destroy *qp);
 *
 * Its text is interned. A field of a missing tail is 0 or "", and false in the member `has`.
 */
#pragma once

#include "drivers/own_layout.h"

/* `handlers(H)` lists H(event, handler), or H(event, handler, .flags = ...). */
#define OWN_DRIVER(name, system_name, handlers)                                      \
	handlers(OWN_READER) const struct driver name = {                            \
		.system = (system_name),                                             \
		.events = (const struct driver_event[]){ handlers(OWN_ENTRY){ 0 } }, \
	}

#define OWN_ENTRY(event, handler, ...) \
	{ .name = #event, .layouts = OWN_LAYOUTS(event), .handle = read_##event, __VA_ARGS__ },

/* Each event numbers its own fields, so LAYOUT_MAX_FIELDS bounds an event and not a driver. */
#define OWN_READER(event, handler, ...)                                                  \
	static void read_##event(const struct driver_call *call)                         \
	{                                                                                \
		enum { FIELDS_##event(OWN_SLOT, ) SLOT_COUNT };                          \
		_Static_assert((int)SLOT_COUNT <= LAYOUT_MAX_FIELDS, "too many fields"); \
		handler(call, &(const struct event){ FIELDS_##event(OWN_VALUE, ) });     \
	}

#define OWN_SLOT(type, name, ...) slot_of_##name,
#define OWN_VALUE(type, name, ...) SCHEMA_FIELD(OWN_VALUE_, type, name)
#define OWN_VALUE_(name, kind, stored, ...)              \
	.name = OWN_READ_##kind(stored, slot_of_##name), \
	.has.name = record_has(&call->record, slot_of_##name),

#define OWN_READ_NUMBER(stored, slot) (schema_##stored) record_number(&call->record, slot)
#define OWN_READ_CALLER OWN_READ_NUMBER
#define OWN_READ_ENUM OWN_READ_NUMBER
#define OWN_READ_TEXT(stored, slot) driver_intern(call, slot)
#define OWN_READ_CHARS OWN_READ_TEXT

#define OWN_PRESENCE(type, name, ...) bool name;
#define OWN_STRUCT(event, ...)                         \
	struct event {                                 \
		SCHEMA_MEMBERS(event)                  \
		struct {                               \
			FIELDS_##event(OWN_PRESENCE, ) \
		} has;                                 \
	};

OWN_EVENTS(OWN_STRUCT)

/* NULL for the "-" that stands for none. */
static inline const char *own_text(const char *text)
{
	return strcmp(text, "-") ? text : NULL;
}

static inline const struct call_stack *own_stack(const struct driver_call *call, uint64_t id)
{
	return call_stack_obtain(&call->origin->analysis->stacks, id);
}
