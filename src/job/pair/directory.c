#include "job/pair/directory.h"

#include "model/resource/device.h"

enum { LIVES_SEARCHED = 64 };

struct owner {
	uint64_t device;
	bool is_contested; /* devices of two hosts have the address */
};

struct lives {
	VECTOR(struct qp *) all;
};

/* The same for the recordings of one boot. */
static uint64_t device_id(const struct origin *origin, const char *device)
{
	const uintptr_t parts[] = { origin->host.boot_id ? (uintptr_t)origin->host.boot_id
							 : (uintptr_t)origin,
				    (uintptr_t)device };

	return hash_bytes(parts, sizeof(parts));
}

static void add_address(struct directory *directory, const char *gid, uint32_t lid, uint64_t device)
{
	struct owner *owner = map_get(&directory->ports, (uintptr_t)gid, lid);

	if (!gid && !lid)
		return;
	if (!owner) {
		owner = xcalloc(1, sizeof(*owner));
		owner->device = device;
		map_put(&directory->ports, (uintptr_t)gid, lid, owner);
	}
	owner->is_contested |= owner->device != device;
}

static void add_qp(void *context, struct qp *qp)
{
	struct directory *directory = context;
	uint64_t device = device_id(qp->origin, qp->setup.device);
	struct lives *lives = map_get(&directory->qps, qp->setup.own.qpn, device);

	if (!qp->owner)
		return;
	if (!lives) {
		lives = xcalloc(1, sizeof(*lives));
		map_put(&directory->qps, qp->setup.own.qpn, device, lives);
	}
	*vector_push(&lives->all) = qp;
	add_address(directory, qp->setup.own.gid, 0, device);
	add_address(directory, NULL, qp->setup.own.lid, device);
}

static void add_ports(struct directory *directory, const struct origin *origin,
		      const struct device *device)
{
	for (size_t i = 0; i < device->ports.count; i++) {
		const struct port *port = &device->ports.items[i];

		add_address(directory, NULL, port->lid, device_id(origin, device->name));
		for (size_t k = 0; k < port->gids.count; k++)
			add_address(directory, port->gids.items[k].text, 0,
				    device_id(origin, device->name));
	}
}

static void build(struct directory *directory)
{
	directory->is_built = true;
	for (size_t i = 0; i < directory->count; i++) {
		const struct origin *origin = directory->origins[i];
		const struct device *device;

		map_for_each(device, &device_in(origin)->by_name)
			add_ports(directory, origin, device);
		qp_visit_all(origin, add_qp, directory);
	}
}

static const struct lives *lives_at(struct directory *directory, const struct qp_address *to)
{
	if (!directory->is_built)
		build(directory);

	const struct owner *owner =
		map_get(&directory->ports, (uintptr_t)to->gid, to->gid ? 0 : to->lid);

	return owner && !owner->is_contested ? map_get(&directory->qps, to->qpn, owner->device)
					     : NULL;
}

struct peer directory_find_target(struct directory *directory, const struct qp *from,
				  const struct qp_address *to, uint64_t time)
{
	const struct lives *lives = to->qpn ? lives_at(directory, to) : NULL;
	struct peer found = { 0 };

	for (size_t i = 0; lives && lives->all.count <= LIVES_SEARCHED && i < lives->all.count;
	     i++) {
		struct qp *qp = lives->all.items[i];
		struct clock_gap clock = directory->compare(from->origin, qp->origin);

		if (qp->setup.is_dc_target &&
		    qp->life.start_time <= their_time(clock, time) + clock.skew &&
		    (!found.qp || qp->life.start_time > found.qp->life.start_time))
			found = (struct peer){ qp, qp->origin, clock, true };
	}
	return found;
}

struct qp *directory_find(struct directory *directory, const struct qp *from,
			  const struct qp_address *to, uint64_t time)
{
	const struct lives *lives = lives_at(directory, to);
	struct qp *found = NULL;

	for (size_t i = 0; lives && lives->all.count <= LIVES_SEARCHED && i < lives->all.count;
	     i++) {
		struct qp *qp = lives->all.items[i];
		struct clock_gap clock = directory->compare(from->origin, qp->origin);
		uint64_t then = their_time(clock, time);

		if (qp->life.start_time > then + clock.skew ||
		    (qp->ended_at && qp->ended_at + clock.skew < then))
			continue;
		if (found)
			return NULL;
		found = qp;
	}
	return found;
}

static void free_lives(void *lives)
{
	free(((struct lives *)lives)->all.items);
	free(lives);
}

void directory_free(struct directory *directory)
{
	map_free(&directory->ports, free);
	map_free(&directory->qps, free_lives);
}
