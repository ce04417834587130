/* NVMe controllers and RPC clients, as sysfs has them. Their events give only their numbers. */
#pragma once

#include "capture/kernel/capture.h"

/* Zeroed is none. */
struct clients {
	struct map told; /* by kind and number */
	uint64_t round;
};

/* Adds a FACT_CLIENT, dated `time`, for each that is new, changed or gone; or for all. */
void clients_sample(struct clients *clients, struct capture *capture, uint64_t time,
		    bool tells_all);

/* Adds a FACT_WAITING, dated now, for each that is up and awaits answers. */
void clients_count_waiting(const struct clients *clients, struct capture *capture);

/* Narrows the kernel filter of an NVMe event. A local disk can do millions of commands a second. */
void clients_filter_out_local_disks(struct buf *filter);

void clients_free(struct clients *clients);
