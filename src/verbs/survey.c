#include "verbs/survey.h"

#include <stdlib.h>

#include "verbs/address.h"
#include "verbs/call.h"
#include "verbs/events.h"
#include "verbs/refusal.h"

/* The library refuses to list a table that has more in use. */
enum { MOST_GIDS = 1024 };

static struct ibv_device_attr limits_of(struct ibv_context *verbs)
{
	struct ibv_device_attr limits = { 0 };

	if (CALL_OR_ERROR(ibv_query_device, verbs, &limits))
		return (struct ibv_device_attr){ 0 };
	return limits;
}

/* In Mb/s. Each code is one bit, and the tables are by its place. */
static uint32_t rate_of(const struct ibv_port_attr *port)
{
	static const uint32_t lanes[] = { 1, 4, 8, 12, 2, 0, 0, 0 };
	static const uint32_t speeds[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };

	if (!port->active_width || !port->active_speed)
		return 0;
	return lanes[__builtin_ctz(port->active_width)] * speeds[__builtin_ctz(port->active_speed)];
}

/* As one word, since a blank would end the field in text. */
static const char *firmware_of(struct ibv_device_attr *limits)
{
	limits->fw_ver[sizeof(limits->fw_ver) - 1] = '\0';
	for (char *blank; (blank = strchr(limits->fw_ver, ' '));)
		*blank = '_';
	return *limits->fw_ver ? limits->fw_ver : "-";
}

static void record_port(struct ibv_context *verbs, uint8_t number, const struct gid_entry *gids,
			ssize_t count)
{
	const char *device = verbs->device->name;
	struct ibv_port_attr port = { 0 };
	int listed = count < 0 ? -1 : 0;

	if (CALL_OR_ERROR(ibv_query_port, verbs, number, &port))
		return;
	for (ssize_t i = 0; i < count; i++)
		listed += gids[i].port == number;
	EMIT(verbs_port, .dev = device, .port = number, .state = port.state,
	     .ethernet = port.link_layer == IBV_LINK_LAYER_ETHERNET,
	     .grh_required = port.flags & IBV_QPF_GRH_REQUIRED, .lid = port.lid,
	     .max_mtu = mtu_bytes(port.max_mtu), .active_mtu = mtu_bytes(port.active_mtu),
	     .max_msg_sz = port.max_msg_sz, .pkey_tbl_len = port.pkey_tbl_len,
	     .gid_tbl_len = (uint32_t)port.gid_tbl_len, .gids = listed, .rate = rate_of(&port));
	for (ssize_t i = 0; i < count; i++)
		if (gids[i].port == number)
			EMIT(verbs_gid, .dev = device, .port = number, .index = gids[i].index,
			     .gid = gid_text(&gids[i].gid).text, .type = gids[i].type);
}

static void record_ports(struct ibv_context *verbs, unsigned ports)
{
	struct gid_entry *gids =
		ports && REAL(_ibv_query_gid_table) ? malloc(MOST_GIDS * sizeof(*gids)) : NULL;
	ssize_t count =
		gids ? REAL(_ibv_query_gid_table)(verbs, gids, MOST_GIDS, 0, sizeof(*gids)) : -1;

	for (unsigned port = 1; port <= ports; port++)
		record_port(verbs, (uint8_t)port, gids, count);
	free(gids);
}

void survey_ports(struct ibv_context *verbs)
{
	KEEP_ERRNO;

	calls_are_ours = true;
	record_ports(verbs, limits_of(verbs).phys_port_cnt);
	calls_are_ours = false;
}

#define COPY_LIMIT(limits, name, example) .name = (uint32_t)(limits).name,

void survey_device(struct ibv_context *verbs)
{
	KEEP_ERRNO;

	if (!trace_verbs_device_enabled())
		return;
	calls_are_ours = true;
	struct ibv_device_attr limits = limits_of(verbs);
	EMIT(verbs_device, .dev = verbs->device->name,
	     .num_comp_vectors = (uint32_t)verbs->num_comp_vectors,
	     .iwarp = verbs->device->transport_type == IBV_TRANSPORT_IWARP,
	     .fw_ver = firmware_of(&limits), .vendor_id = limits.vendor_id,
	     .vendor_part_id = limits.vendor_part_id, .memlock = memlock_in_force(),
	     DEVICE_LIMITS(COPY_LIMIT, limits));
	record_ports(verbs, limits.phys_port_cnt);
	calls_are_ours = false;
}
