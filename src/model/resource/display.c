/* The life of an object, as every output shows it. */
#include <inttypes.h>

#include "base/units.h"
#include "model/resource/device.h"
#include "model/resource/resource.h"

static const struct {
	const char *word, *noun;
} kinds[] = {
	[OBJECT_DEVICE] = { "device", "open device" },
	[OBJECT_PD] = { "pd", "PD" },
	[OBJECT_CQ] = { "cq", "CQ" },
	[OBJECT_CHANNEL] = { "channel", "completion channel" },
	[OBJECT_SRQ] = { "srq", "SRQ" },
	[OBJECT_AH] = { "ah", "address handle" },
	[OBJECT_WINDOW] = { "window", "memory window" },
	[OBJECT_CM_ID] = { "cm_id", "rdma_cm id" },
	[OBJECT_UMEM] = { "umem", "DEVX umem" },
};

const char *resource_noun(enum object_kind kind)
{
	return kinds[kind].noun;
}

/* clang-format off */
static const struct column columns[] = {
	{ "kind", CELL_TEXT, false }, { "id", CELL_HEX, false }, { "parent", CELL_HEX, true },
	{ "size", CELL_NUMBER, false }, { "key", CELL_HEX, false }, { "local", CELL_TEXT, false },
	{ "peer", CELL_TEXT, false }, { "state", CELL_TEXT, false }, { "made_in", CELL_TEXT, false },
	{ "duration_us", CELL_DURATION, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct resource *resource = resource_of(life);
	const struct resource_fact *made = &resource->made;

	*cell++ = text_cell(kinds[made->kind].word);
	*cell++ = number_if(true, made->id);
	*cell++ = number_if(made->parent, made->parent);
	*cell++ = number_if(made->size, made->size);
	*cell++ = number_if(made->kind == OBJECT_WINDOW, made->rkey);
	*cell++ = text_cell(resource->cm.local);
	*cell++ = text_cell(life->object.peer);
	*cell++ = text_cell(resource->cm.state);
	*cell++ = text_cell(analysis_name_place(resource->origin->analysis, made->stack));
	*cell = life_duration(life);
}

static const struct phase_kind phases[] = { { "in use", ROLE_HELD }, { 0 } };

static void name_track(const struct life *life, struct buf *out)
{
	buf_addf(out, "%ss", resource_noun(resource_of(life)->made.kind));
}

#define ADD_LIMIT(out, name, example) \
	buf_addf(out, "%s" #name " %u", (out)->length ? ", " : "", device->limits.name);

static void tell_device(const struct device *device, struct rows *rows)
{
	struct buf text = { 0 };

	DEVICE_LIMITS(ADD_LIMIT, &text)
	rows_add(rows, "Limits", "%s", buf_string(&text));
	for (size_t i = 0; i < device->ports.count; i++) {
		const struct port *port = &device->ports.items[i];

		rows_add(rows, show_as("Port %u", port->number).text, "%s, %s, MTU %u of %u",
			 port_state_name(port->state),
			 port->is_ethernet ? "Ethernet" : show_as("LID %u", port->lid).text,
			 port->active_mtu, port->max_mtu);
		text.length = 0;
		port_list_gids(&text, port);
		if (port_lists_all_gids(port))
			rows_add(rows, "", "GIDs: %s", buf_string(&text));
	}
	buf_free(&text);
}

static void tell(const struct life *life, struct story *story)
{
	const struct resource *resource = resource_of(life);
	const struct resource_fact *made = &resource->made;
	const struct device *device = device_find(resource->origin, made->device);
	struct rows *rows = &story->rows;

	rows_add(rows, "Kind", "%s", resource_noun(made->kind));
	if (made->size)
		rows_add(rows, "Entries", "%u", made->size);
	if (resource->srq.limit)
		rows_add(rows, "Low-water mark", "%u", resource->srq.limit);
	if (made->parent)
		rows_add(rows, "Belongs to", "0x%" PRIx64, made->parent);
	if (resource->cm.local)
		rows_add(rows, "Own address", "%s", resource->cm.local);
	if (made->kind == OBJECT_DEVICE && device)
		tell_device(device, rows);
}

const struct life_class resource_class = {
	.name = "object",
	.plural = "objects",
	.title = "Object",
	.help = "each device, PD, CQ, channel, SRQ, AH, window and rdma_cm id",
	.columns = columns,
	.cells = fill_cells,
	.phases = phases,
	.name_track = name_track,
	.tell = tell,
};
