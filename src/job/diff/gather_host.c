/* Samples of what a run ran on: kernels, limits, devices and ports. */
#include "job/diff/gather.h"
#include "model/link/display.h"
#include "model/qp/qp.h"
#include "model/resource/device.h"

/* The ports that a recording's QPs are on. Hosts differ in the others, and that does no harm. */
struct usage {
	const struct gathering *gathering;
	const struct origin *origin;
	struct map devices, ports; /* by what they are, and the rank */
};

static const char *state_name(uint32_t state)
{
	static const char *const names[] = { PORT_STATES(SCHEMA_NAME) };

	return state && state < ARRAY_SIZE(names) ? names[state] : NULL;
}

static void gather_memlock(const struct gathering *gathering, uint32_t rank, uint64_t memlock)
{
	struct setup setup = { 0 };

	setup_put(&setup, ATTRIBUTE_MEMLOCK, true, memlock);
	gather_setup(gathering, "limit", rank, NULL, &setup);
}

#define PUT_LIMIT(setup, name, example) \
	setup_put(setup, ATTRIBUTE_##name, limits->max_qp || limits->name, limits->name);

static void use_device(struct usage *usage, const struct device *device, uint32_t rank)
{
	const struct gathering *gathering = usage->gathering;
	const struct limits *limits = &device->limits;
	struct setup setup = { 0 };

	if (map_put(&usage->devices, (uintptr_t)device, rank, usage))
		return;
	if (limits->vendor || limits->part)
		setup_put_text(gathering, &setup, ATTRIBUTE_MODEL,
			       show_as("vendor 0x%x part %u", limits->vendor, limits->part).text);
	setup_put_text(gathering, &setup, ATTRIBUTE_FIRMWARE, limits->firmware);
	/* Where the device answered at all, a limit of 0 is a feature that it lacks. */
	DEVICE_LIMITS(PUT_LIMIT, &setup)
	gather_setup(gathering, "device", rank, NULL, &setup)->device =
		gather_text(gathering, device->name);
	if (limits->has_memlock)
		gather_memlock(gathering, rank, limits->memlock);
}

static void use_port(struct usage *usage, const struct device *device, const struct port *port,
		     uint32_t rank)
{
	const struct gathering *gathering = usage->gathering;
	struct setup setup = { 0 };

	if (map_put(&usage->ports, (uintptr_t)port, rank, usage))
		return;
	setup_put_text(gathering, &setup, ATTRIBUTE_PORT_STATE, state_name(port->state));
	setup_put_text(gathering, &setup, ATTRIBUTE_LINK_LAYER,
		       port->is_ethernet ? "Ethernet" : "InfiniBand");
	setup_put(&setup, ATTRIBUTE_RATE, port->rate, port->rate);
	setup_put(&setup, ATTRIBUTE_ACTIVE_MTU, port->active_mtu, port->active_mtu);
	setup_put(&setup, ATTRIBUTE_MAX_MTU, port->max_mtu, port->max_mtu);
	setup_put(&setup, ATTRIBUTE_MAX_MESSAGE, port->longest_message, port->longest_message);
	gather_setup(gathering, "port", rank, NULL, &setup)->device =
		gather_text(gathering, device->name);
}

static void use_for_qp(void *context, struct qp *qp)
{
	struct usage *usage = context;
	const struct device *device = qp->owner ? device_find(qp->origin, qp->setup.device) : NULL;
	const struct port *port = device_port(device, qp->setup.port);

	if (!port)
		return;
	use_device(usage, device, rank_or_none(process_place(qp->owner)));
	use_port(usage, device, port, rank_or_none(process_place(qp->owner)));
}

/* A program that got no further may have stopped because of any of them. */
static void use_all(struct usage *usage)
{
	uint32_t rank = rank_or_none(&usage->origin->program.place);
	const struct device *device;

	map_for_each(device, &device_in(usage->origin)->by_name) {
		use_device(usage, device, rank);
		for (size_t i = 0; i < device->ports.count; i++)
			use_port(usage, device, &device->ports.items[i], rank);
	}
}

void gather_host(const struct gathering *gathering, const struct origin *origin)
{
	struct usage usage = { .gathering = gathering, .origin = origin };
	const struct process *process;
	struct setup setup = { 0 };

	if (*origin->trace->kernel) {
		setup_put_text(gathering, &setup, ATTRIBUTE_KERNEL, origin->trace->kernel);
		gather_setup(gathering, "host", rank_or_none(&origin->program.place), NULL, &setup);
	}
	map_for_each(process, &origin->processes.by_pid)
		if (process->facts.has_memlock)
			gather_memlock(gathering, rank_or_none(process_place(process)),
				       process->facts.memlock);
	qp_visit_all(origin, use_for_qp, &usage);
	if (!usage.devices.count)
		use_all(&usage);
	map_free(&usage.devices, NULL);
	map_free(&usage.ports, NULL);
}

void gather_sampled_ports(const struct gathering *gathering, const struct job *job)
{
	const struct link_totals *totals = job->analysis.totals[MODEL_link];

	for (size_t i = 0; gathering->run->samples_ports && i < totals->ports.rows.count; i++) {
		const struct port_row *row = (const void *)totals->ports.rows.items[i];
		struct setup setup = { 0 };

		setup_put_text(gathering, &setup, ATTRIBUTE_PORT_STATE,
			       state_name(row->is_up ? PORT_ACTIVE : PORT_DOWN));
		gather_setup(gathering, "port", NO_RANK, NULL, &setup)->device =
			gather_text(gathering, row->name.first);
	}
}
