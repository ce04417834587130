/* The ports' counters of RNR and access errors: all that shows of a NIC that retries by itself. */
#pragma once

#include "capture/kernel/capture.h"

/* Zeroed is none. */
struct port_counters {
	VECTOR(struct port_counter {
		char *device;
		unsigned port;
		const char *name;
		uint64_t value;
	})
	all;
};

void port_counters_open(struct port_counters *counters);

/* Adds a FACT_COUNTER, dated `time`, for each that has risen. */
void port_counters_sample(struct port_counters *counters, struct capture *capture, uint64_t time);
void port_counters_free(struct port_counters *counters);
