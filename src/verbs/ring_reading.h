/* The tracer's records of rings, and how it reads them. All of it needs the lock in rings.c. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "mlx5/cq_ring.h"
#include "verbs/device.h"

struct ring_record {
	struct pooled pooled;
	struct entry entry;
	const struct context *context; /* NULL while the record is free. */
	void *shared;
	int shared_by; /* A forked child has a private copy of the place that its parent had. */
};

struct cq_rings {
	struct ring_record record;
	struct cq_cursor cursor;
};

struct qp_life {
	struct ring_record record;
	uint64_t since; /* The shared one is 0 while a reset is under way. */
	bool is_announced;
};

extern struct table cq_rings_by_id, qp_lives_by_number;

static inline struct cq_rings *cq_rings_of(uint64_t id)
{
	return id ? table_get(&cq_rings_by_id, id, struct cq_rings, record.entry) : NULL;
}

static inline struct qp_life *qp_life_of(const struct device *device, uint32_t qpn)
{
	return table_get(&qp_lives_by_number, device_key(device, qpn), struct qp_life,
			 record.entry);
}

static inline int32_t own_task(void)
{
	return (int32_t)syscall(SYS_gettid);
}

/* These write each QP's first failure. The first takes NULL too. */
void read_completions(struct cq_rings *cq);
void read_completions_of(const struct qp_life *qp);

/* Writes its traffic, if it has had any or has never been written of. */
void write_ring_counts(struct qp_life *qp);
