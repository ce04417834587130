/* Hands each event to the driver that declared it. */
#pragma once

#include "drivers/driver.h"
#include "trace/source.h"

struct dispatch {
	struct analysis *analysis;
	VECTOR(struct binding *) bindings;
	VECTOR(void **) states; /* by origin, then by driver */
	struct buf advice;
};

void dispatch_init(struct dispatch *dispatch, struct analysis *analysis);

/* Open sources with this, and add their traces, in order, before reading any. */
struct selector dispatch_selector(struct dispatch *dispatch);
void dispatch_add_trace(struct dispatch *dispatch, struct trace *trace);

void dispatch_event(const struct event *event);

/* Lets the drivers, and then the analysis, finish. */
void dispatch_finish(struct dispatch *dispatch);
void dispatch_free(struct dispatch *dispatch);
