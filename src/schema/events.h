/* Every event of our own, as E(name, ...). */
#pragma once

#include "schema/calls.h"
#include "schema/job.h"
#include "schema/objects.h"
#include "schema/recording.h"
#include "schema/rings.h"
#include "schema/verbs.h"

#define OWN_EVENTS(E)      \
	VERBS_EVENTS(E)    \
	OBJECT_EVENTS(E)   \
	CALL_EVENTS(E)     \
	E(verbs_request)   \
	RECORDER_EVENTS(E) \
	RUN_EVENTS(E) PROCESS_EVENTS(E) RANK_EVENTS(E) RING_EVENTS(E) WATCH_EVENTS(E)
