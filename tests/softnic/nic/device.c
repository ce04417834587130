#include "device.h"

#include <stdlib.h>

#define LINK_LOCAL_PREFIX 0xfe80000000000000ull

static bool roce;

__attribute__((constructor)) static void read_link_layer(void)
{
	const char *link = getenv("SOFTNIC_LINK");

	roce = link && !strcmp(link, "roce");
}

bool device_is_roce(void)
{
	return roce;
}

/* On RoCE, one for each version. */
unsigned device_gid_count(void)
{
	return roce ? 2 : 1;
}

union ibv_gid device_gid(void)
{
	return (union ibv_gid){ .global = { htobe64(LINK_LOCAL_PREFIX), htobe64(NODE_GUID) } };
}

bool device_answers_to(uint16_t lid, const uint8_t *gid)
{
	union ibv_gid own = device_gid();

	return roce ? !memcmp(gid, own.raw, sizeof(own.raw)) : lid == PORT_LID;
}
