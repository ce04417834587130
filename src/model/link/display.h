/* The totals of each port. */
#pragma once

#include "model/core/table.h"
#include "model/link/link.h"

struct port_row {
	struct row_name name; /* the device, and the port's number as text */
	bool is_up;
	uint64_t downs;
	uint64_t rises[COUNTER_KIND_COUNT];
};

struct link_totals {
	struct table ports;
};

struct port_row *port_row_of(struct origin *origin, struct port_name name);

void link_add_totals(void *sum, const void *other);
void link_release_totals(void *totals);
extern const struct figure link_figures[];
