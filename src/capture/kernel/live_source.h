/* A capture as a source, so that live commands run the same loop as those that read files. */
#pragma once

#include "capture/kernel/capture.h"
#include "trace/source.h"

/*
 * Once the events are enabled. It gives what capture_drain() has brought, in time order, and then
 * SOURCE_AGAIN; after capture_stop(), SOURCE_END. Close it before the capture is freed.
 */
struct source *live_source_open(struct capture *capture, const char *name,
				struct selector selector);
