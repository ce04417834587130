#include "port.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs/support.h"

/* On RoCE, mlx5 lists each address as version 1 and then as version 2. */
enum { FIRST_ROCE_V2_GID = 1, HOP_LIMIT = 64 };

static struct ibv_context *open_device(const char *name)
{
	struct mlx5dv_context_attr with_devx = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	for (size_t i = 0; devices && devices[i] && !context; i++)
		if (mlx5dv_is_supported(devices[i]) &&
		    (!name || !strcmp(name, ibv_get_device_name(devices[i]))))
			context = mlx5dv_open_device(devices[i], &with_devx);
	if (!context) {
		fprintf(stderr, "devx_faults: no mlx5 device%s%s opens with DEVX\n",
			name ? " named " : "", name ? name : "");
		exit(EXIT_UNPLANNED);
	}
	ibv_free_device_list(devices);
	return context;
}

static void find_address(struct port *port)
{
	struct ibv_port_attr attr;

	MUST(!ibv_query_port(port->context, port->number, &attr));
	MUST(attr.state == IBV_PORT_ACTIVE);
	port->roce = attr.link_layer == IBV_LINK_LAYER_ETHERNET;
	port->address = (struct ibv_ah_attr){ .dlid = attr.lid, .port_num = port->number };
	if (port->gid_index == ANY_GID && !port->roce)
		return;
	if (port->gid_index == ANY_GID)
		port->gid_index = FIRST_ROCE_V2_GID;
	port->address.is_global = 1;
	port->address.grh.sgid_index = (uint8_t)port->gid_index;
	port->address.grh.hop_limit = HOP_LIMIT;
	MUST(!ibv_query_gid(port->context, port->number, port->gid_index, &port->address.grh.dgid));
}

void port_open(struct port *port)
{
	struct mlx5dv_pd pd = { 0 };

	port->context = open_device(port->device);
	MUST(port->pd = ibv_alloc_pd(port->context));
	MUST(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { port->pd, &pd } }, MLX5DV_OBJ_PD));
	port->pd_number = pd.pdn;
	find_address(port);
}

void port_close(struct port *port)
{
	MUST(!ibv_dealloc_pd(port->pd));
	MUST(!ibv_close_device(port->context));
}
