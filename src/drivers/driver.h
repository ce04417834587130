/* A driver turns one family of events into the models' facts. */
#pragma once

#include "base/address.h"
#include "model/core/origin.h"
#include "trace/decode.h"
#include "trace/log_grammar.h"
#include "trace/probe_spec.h"

struct driver_call {
	struct origin *origin;
	void *state; /* the driver's own for this recording, zeroed at first */
	int variant; /* from the event's entry */
	struct record record;
};

enum event_flag {
	EVENT_NOT_RDMA = 1 << 0,    /* it comes from any host, and only matters beside the others */
	EVENT_DANGEROUS = 1 << 1,   /* read it, but never switch it on */
	EVENT_BLANK_AFTER = 1 << 2, /* its print format ends with a newline */
	EVENT_GENERAL = 1 << 3,	    /* in a log: any other event on the same line comes first */
	EVENT_SHORT = 1 << 4,	    /* in a log: what its last field takes may be another event */
	/* A probe of a call that older kernels do not offer, so they have nothing to miss. */
	EVENT_OF_NEWER_KERNELS = 1 << 5,
	EVENT_PER_IO = 1 << 6, /* so --no-io leaves it off */
	/* It fires for each I/O too, but --no-io keeps those whose field "status" is not 0. */
	EVENT_PER_IO_WITH_STATUS = 1 << 7,
	EVENT_OF_LOCAL_DISKS_TOO = 1 << 8, /* so it is filtered by its field "ctrl_id" */
};

struct driver_event {
	const char *name;
	const char *const *layouts; /* see trace/layout.h; the newest first */
	void (*handle)(const struct driver_call *call);
	int variant;
	unsigned flags;
	const char *system; /* NULL for the driver's own */
	uint32_t sight;	    /* what a recording is known to show if this is on */
	/* For an event of the whole host: record it only if its field "function" is this. */
	const char *only_function;
	const struct probe_spec *probe; /* if the kernel has no such event until we define it */
	const char *const *details;	/* of a log's line; see decoder_add_details() */
};

struct driver {
	const char *family; /* NULL if its events are not the kernel's */
	const char *title;  /* with `module`, for the first driver of a family */
	const char *module;
	bool awaits_module; /* its events serve other transports too, so they stay off without it */
	const char *system;
	const char *const *fields;	   /* that its layouts use; NULL if each numbers its own */
	const struct driver_event *events; /* ends with an empty entry */
	const char *trace_cmd_events;	   /* options that record the family with trace-cmd */
	size_t state_size;
	/* Each may be NULL. */
	void (*finish)(struct origin *origin, void *state);
	void (*release)(void *state);
	const struct enum_value *enums; /* that its print formats leave unresolved */
};

/* An entry, without the members at its end that are zero. */
#define EVENT(...)                  \
	{                           \
		.name = __VA_ARGS__ \
	}
#define LAYOUTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A probe's text begins with its address. */
#define PROBED "({}) "

static inline const char *driver_event_system(const struct driver *driver,
					      const struct driver_event *event)
{
	return event->system ? event->system : driver->system;
}

static inline bool driver_reads_logs(const struct driver *driver)
{
	return driver->system && !strcmp(driver->system, LOG_SYSTEM);
}

struct decoder *driver_decoder(const struct driver *driver, const struct driver_event *event,
			       const struct event_type *type);

static inline const char *driver_intern(const struct driver_call *call, int field)
{
	return analysis_intern(call->origin->analysis, record_text(&call->record, field));
}

/* A socket's address. `name` is that of the field, which a binary record has as bytes. */
struct address driver_address(const struct driver_call *call, int field, const char *name);

/* Of the task that the event came from; empty, or in angle brackets, if it is unknown. */
struct span driver_task_name(const struct driver_call *call);

/* Whether the field names a module, perhaps in quotes, whose own events are in the recording. */
bool driver_traces_module(const struct driver_call *call, int field);

extern const struct driver *const drivers[];
extern const size_t driver_count;

/* The entry for an event and the index of its driver, or NULL. `system` may be NULL. */
const struct driver_event *driver_find_event(const char *system, const char *name, size_t *driver);

/* Whether a trace may have an event of that name, which a driver reads. */
bool driver_knows_event(struct span name);

/* Lends the trace what the drivers know of event names and enum values. */
void drivers_advise(struct trace *trace);

/* A sentence and a trace-cmd command line. */
void driver_recording_advice(struct buf *out);
