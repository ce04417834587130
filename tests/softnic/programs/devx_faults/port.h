/* The device, opened for DEVX, and the port that both QPs use. */
#pragma once

#include <infiniband/mlx5dv.h>
#include <stdbool.h>

enum { ANY_GID = -1 };

struct port {
	const char *device; /* NULL for the first that has DEVX. */
	uint8_t number;
	int gid_index;

	/* port_open() fills in the rest. */
	struct ibv_context *context;
	struct ibv_pd *pd;
	uint32_t pd_number;
	bool roce;
	struct ibv_ah_attr address; /* Its own. */
};

void port_open(struct port *port);
void port_close(struct port *port);
