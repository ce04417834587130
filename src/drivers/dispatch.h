/* Hands each event of one recording to the driver that declared it. */
#pragma once

#include "drivers/driver.h"
#include "trace/source.h"

struct dispatch *dispatch_new(void);

/* Open the source with this, and attach its origin before reading any event. */
struct selector dispatch_selector(struct dispatch *dispatch);
void dispatch_attach(struct dispatch *dispatch, struct origin *origin);

void dispatch_event(const struct event *event);
/* With what its type's decoder has unpacked of it, or NULL. */
void dispatch_unpacked(const struct event *event, const struct unpacked *unpacked);

/* Lets the drivers finish. */
void dispatch_finish(struct dispatch *dispatch);
void dispatch_free(struct dispatch *dispatch);
