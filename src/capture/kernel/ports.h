/* The ports' states and counters: all that shows of a link, and of a NIC that retries by itself. */
#pragma once

#include "capture/kernel/capture.h"

/* Zeroed is none. */
struct ports {
	VECTOR(struct watched_device) devices;
};

/*
 * Adds facts, dated `time`: a FACT_COUNTER for each counter that has risen, and a FACT_PORT for
 * each port that is new, changed or gone; with `tells_all`, for the others too.
 */
void ports_sample(struct ports *ports, struct capture *capture, uint64_t time, bool tells_all);
void ports_free(struct ports *ports);
