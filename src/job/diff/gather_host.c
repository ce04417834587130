/* Samples of what a run ran on: kernels, limits, devices and ports. */
#include "job/diff/gather.h"
#include "model/link/display.h"
#include "model/qp/qp.h"
#include "model/resource/device.h"

/* The devices and ports that have their samples. */
struct usage {
	const struct gathering *gathering;
	const struct origin *origin;
	struct map taken; /* by what they are, and the rank */
	bool are_spare;	  /* the rest: no QP is on them */
};

static const char *state_name(uint32_t state)
{
	static const char *const names[] = { PORT_STATES(SCHEMA_NAME) };

	return state && state < ARRAY_SIZE(names) ? names[state] : NULL;
}

static bool is_new(struct usage *usage, const void *thing, uint32_t rank)
{
	/* In a launcher's recording, one that any rank uses is no spare. */
	bool is_used = map_put(&usage->taken, (uintptr_t)thing, UINT64_MAX, usage);

	return usage->are_spare ? !is_used : !map_put(&usage->taken, (uintptr_t)thing, rank, usage);
}

static void add_part(const struct usage *usage, const char *noun, const struct device *device,
		     uint32_t rank, const struct setup *setup)
{
	struct sample *sample = gather_setup(usage->gathering, noun, rank, NULL, setup);

	sample->device = gather_text(usage->gathering, device->name);
	sample->is_spare = usage->are_spare;
}

static void gather_memlock(const struct gathering *gathering, uint32_t rank, uint64_t memlock)
{
	struct setup setup = { 0 };

	setup_put(&setup, ATTRIBUTE_MEMLOCK, true, memlock);
	gather_setup(gathering, "", rank, NULL, &setup);
}

#define PUT_LIMIT(setup, name, example) \
	setup_put(setup, ATTRIBUTE_##name, limits->max_qp || limits->name, limits->name);

static void use_device(struct usage *usage, const struct device *device, uint32_t rank)
{
	const struct gathering *gathering = usage->gathering;
	const struct limits *limits = &device->limits;
	struct setup setup = { 0 };

	if (!is_new(usage, device, rank))
		return;
	if (limits->vendor || limits->part)
		setup_put_text(gathering, &setup, ATTRIBUTE_MODEL,
			       show_as("vendor 0x%x part %u", limits->vendor, limits->part).text);
	setup_put_text(gathering, &setup, ATTRIBUTE_FIRMWARE, limits->firmware);
	/* Where the device answered at all, a limit of 0 is a feature that it lacks. */
	DEVICE_LIMITS(PUT_LIMIT, &setup)
	add_part(usage, "device", device, rank, &setup);
}

static void use_port(struct usage *usage, const struct device *device, const struct port *port,
		     uint32_t rank)
{
	const struct gathering *gathering = usage->gathering;
	struct setup setup = { 0 };

	if (!is_new(usage, port, rank))
		return;
	setup_put_text(gathering, &setup, ATTRIBUTE_PORT_STATE, state_name(port->state));
	setup_put_text(gathering, &setup, ATTRIBUTE_LINK_LAYER,
		       port->is_ethernet ? "Ethernet" : "InfiniBand");
	setup_put(&setup, ATTRIBUTE_RATE, port->rate, port->rate);
	setup_put(&setup, ATTRIBUTE_ACTIVE_MTU, port->active_mtu, port->active_mtu);
	setup_put(&setup, ATTRIBUTE_MAX_MTU, port->max_mtu, port->max_mtu);
	setup_put(&setup, ATTRIBUTE_MAX_MESSAGE, port->longest_message, port->longest_message);
	add_part(usage, "port", device, rank, &setup);
}

static void use_for_qp(void *context, struct qp *qp)
{
	struct usage *usage = context;
	const struct device *device = qp->owner ? device_find(qp->origin, qp->setup.device) : NULL;
	const struct port *port = device_port(device, qp->setup.port);

	if (!device || !port)
		return;
	use_device(usage, device, rank_or_none(process_place(qp->owner)));
	use_port(usage, device, port, rank_or_none(process_place(qp->owner)));
}

static void add_spares(struct usage *usage)
{
	uint32_t rank = rank_or_none(&usage->origin->program.place);
	const struct device *device;
	bool has_memlock = false;

	if (!usage->taken.count)
		ranks_of_program(&usage->gathering->run->portless, &usage->origin->program);
	usage->are_spare = true;
	map_for_each(device, &device_in(usage->origin)->by_name) {
		if (device->limits.has_memlock && !has_memlock)
			gather_memlock(usage->gathering, rank, device->limits.memlock);
		has_memlock |= device->limits.has_memlock;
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
	add_spares(&usage);
	map_free(&usage.taken, NULL);
}

/* Nothing says which of a host's ports matter, and one that has no cable is always down. */
void gather_sampled_ports(const struct gathering *gathering, const struct job *job)
{
	const struct link_totals *totals = job->analysis.totals[MODEL_link];
	struct setup setup = { 0 };
	uint64_t active = 0;

	for (size_t i = 0; i < totals->ports.rows.count; i++)
		active +=
			((const struct port_row *)(const void *)totals->ports.rows.items[i])->is_up;
	setup_put(&setup, ATTRIBUTE_ACTIVE_PORTS, gathering->run->seen & SEES_PORTS, active);
	gather_setup(gathering, "", NO_RANK, NULL, &setup);
}
