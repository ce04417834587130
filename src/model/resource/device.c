#include "model/resource/device.h"

enum { MAX_PORTS = 255, MAX_GIDS = 1024, GIDS_LISTED = 8 };

static struct device *find(const struct origin *origin, const char *name)
{
	return map_get(&device_in(origin)->by_name, (uintptr_t)name, 0);
}

const struct device *device_find(const struct origin *origin, const char *name)
{
	return find(origin, name);
}

static struct port *find_port(const struct device *device, uint64_t number)
{
	for (size_t i = 0; device && i < device->ports.count; i++)
		if (device->ports.items[i].number == number)
			return &device->ports.items[i];
	return NULL;
}

const struct port *device_port(const struct device *device, uint64_t number)
{
	return find_port(device, number);
}

const struct gid *port_gid(const struct port *port, uint64_t index)
{
	for (size_t i = 0; port && i < port->gids.count; i++)
		if (port->gids.items[i].index == index)
			return &port->gids.items[i];
	return NULL;
}

void device_described(struct origin *origin, const char *name, const struct limits *limits)
{
	struct device *device = find(origin, name);

	if (!device) {
		device = xcalloc(1, sizeof(*device));
		map_put(&device_in(origin)->by_name, (uintptr_t)name, 0, device);
	}
	device->name = name;
	device->limits = *limits;
}

void device_port_described(struct origin *origin, const char *name, const struct port *port)
{
	struct device *device = find(origin, name);
	struct port *known = find_port(device, port->number);

	if (!device || port->number > MAX_PORTS)
		return;
	if (known)
		free(known->gids.items);
	*(known ? known : vector_push(&device->ports)) = *port;
}

/* Each process of a recording lists them, and two may do so at once. */
void device_gid_described(struct origin *origin, const char *name, uint32_t port, struct gid gid)
{
	struct port *known = find_port(find(origin, name), port);

	if (known && known->gids.count < MAX_GIDS && !port_gid(known, gid.index))
		*vector_push(&known->gids) = gid;
}

const char *gid_type_words(uint32_t type)
{
	return type == GID_ROCE_V2 ? "RoCE v2" : type == GID_ROCE_V1 ? "RoCE v1" : "InfiniBand";
}

void port_list_gids(struct buf *out, const struct port *port)
{
	size_t count = port->gids.count;

	for (size_t i = 0; i < min_u64(count, GIDS_LISTED); i++)
		buf_addf(out, "%s%u (%s, %s)",
			 !i		  ? ""
			 : i == count - 1 ? " and "
					  : ", ",
			 port->gids.items[i].index, port->gids.items[i].text,
			 gid_type_words(port->gids.items[i].type));
	if (count > GIDS_LISTED)
		buf_addf(out, " and %zu more", count - GIDS_LISTED);
	if (!count)
		buf_adds(out, "none");
}

static void free_device(void *it)
{
	struct device *device = it;

	for (size_t i = 0; i < device->ports.count; i++)
		free(device->ports.items[i].gids.items);
	free(device->ports.items);
	free(device);
}

static void release(struct origin *origin)
{
	map_free(&device_in(origin)->by_name, free_device);
}

const struct model device_model = {
	.state_size = sizeof(struct device_state),
	.reduce = model_keeps_all,
	.release = release,
};
