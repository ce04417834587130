/* What a driver may need of an event beyond its layouts. */
#include "drivers/driver.h"
#include "trace/format.h"
#include "trace/render/render.h"

struct address driver_address(const struct driver_call *call, int field, const char *name)
{
	const struct event *event = call->record.event;
	const struct field *stored =
		event->type->is_text ? NULL : event_type_field(event->type, name);

	if (!stored)
		return address_of_text(record_text(&call->record, field));
	return address_of_sockaddr(field_bytes(stored, event), event->type->trace->swapped);
}

struct span driver_task_name(const struct driver_call *call)
{
	return event_task_name(call->record.event);
}
