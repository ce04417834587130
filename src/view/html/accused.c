#include "view/html/accused.h"

#include "base/address.h"

enum { MAX_LIVES_OF_OBJECT = 40 };

/* Each change of the lead costs a story. After so many, the next must be twice as near. */
enum { MAX_NARROW_LEADS = 1000 };

/* One object that a finding names. */
struct accusation {
	size_t finding;
	const struct finding *about;
	const struct object *object;
	bool is_first;
	uint64_t time; /* of the finding, on the job's clock */
	unsigned lives, leads;
	uint64_t lead_distance, lead_start;
};

static void add_name(struct accused *accused, uint64_t name, enum object_part part)
{
	map_put(&accused->names, name, part, accused);
}

static void accuse(struct accused *accused, struct accusation accusation)
{
	const struct object *object = accusation.object;

	*vector_push(&accused->list) = accusation;
	if (object->has & HAS_KEY)
		add_name(accused, object->key, HAS_KEY);
	else if (object->has & HAS_QPN)
		add_name(accused, object->qpn, HAS_QPN);
	else if (object->has & HAS_ADDR)
		add_name(accused, object->addr, HAS_ADDR);
	else if (object_has_name(object))
		add_name(accused, object->mr, HAS_MR);
}

void accused_init(struct accused *accused, const struct sheet *sheet)
{
	*accused = (struct accused){ 0 };
	for (size_t i = 0; i < sheet->findings; i++) {
		const struct finding *finding = &sheet->job->findings.list.items[i];

		for (size_t k = 0; finding->evidence.count && k < finding->object_count; k++)
			accuse(accused, (struct accusation){
						.finding = i,
						.object = &finding->objects[k],
						.is_first = !k,
						.about = finding,
						.time = job_time(finding->trace, finding->time) });
	}
}

static bool may_be_named(const struct accused *accused, const struct life *life)
{
	const struct object *own = &life->object;

	return map_get(&accused->names, own->key, HAS_KEY) ||
	       map_get(&accused->names, life_aliases(life).key, HAS_KEY) ||
	       map_get(&accused->names, own->qpn, HAS_QPN) ||
	       map_get(&accused->names, own->addr, HAS_ADDR) ||
	       map_get(&accused->names, own->mr, HAS_MR);
}

/* The passes intern their names apart. */
static bool is_in_same_place(const struct object *named, const struct object *own)
{
	return named->trace->index == own->trace->index &&
	       !(named->device && own->device && strcmp(named->device, own->device) != 0);
}

static bool is_named(const struct object *named, const struct life *life)
{
	const struct object *own = &life->object;
	struct aliases aliases = life_aliases(life);

	if (named->has & own->has & HAS_XID && named->xid != own->xid)
		return false;
	if (named->has & HAS_KEY)
		return own->has & HAS_KEY &&
		       (own->key == named->key || (aliases.has_key && aliases.key == named->key)) &&
		       (!(named->has & HAS_ADDR) || named->addr == own->addr);
	if (named->has & HAS_QPN)
		return own->has & HAS_QPN && own->qpn == named->qpn;
	/* Each process has its own addresses. */
	if (named->has & HAS_ADDR)
		return !(own->has & (HAS_KEY | HAS_QPN)) && own->addr == named->addr &&
		       own->len == named->len &&
		       (!(named->has & own->has & HAS_PID) || own->pid == named->pid);
	return named->has & own->has & (HAS_MR | HAS_MR_POINTER) && own->mr == named->mr;
}

/* A finding on a server's client names only its host. */
static bool is_same_peer(const char *named, const char *own)
{
	struct span host = address_host(own);

	if (strlen(named) == host.length && !memcmp(named, host.text, host.length))
		return true;
	return address_same_host(named, own) && address_port(named) == address_port(own);
}

static bool belongs_to(const struct accusation *accusation, const struct object *own)
{
	const struct object *named = accusation->object;

	if (object_has_name(named) && !finding_blames_process(accusation->about))
		return false;
	if (named->has & HAS_PID)
		return own->has & HAS_PID && own->pid == named->pid;
	if (named->peer)
		return own->peer && is_same_peer(named->peer, own->peer);
	return named->device && own->device;
}

/* A QP's number and a peer have other lives, before the fault and after it. */
static bool lived_through(const struct finding *finding, struct stretch extent)
{
	for (size_t i = 0; i < finding->episodes.count; i++) {
		const struct episode *episode = &finding->episodes.items[i];
		uint64_t began = job_time(episode->trace, episode->time.start);

		if (extent.start <= began && began <= extent.end)
			return true;
	}
	return false;
}

static void charge(struct charges *charges, size_t finding)
{
	if (charges->count < MAX_CHARGES &&
	    (!charges->count || charges->findings[charges->count - 1] != finding))
		charges->findings[charges->count++] = finding;
}

/* The life nearest to the finding leads, and of those that span it the latest to begin. */
static bool takes_lead(struct accusation *accusation, struct stretch extent)
{
	uint64_t distance =
		elapsed(extent.end, accusation->time) + elapsed(accusation->time, extent.start);
	uint64_t to_beat =
		accusation->lead_distance / (accusation->leads < MAX_NARROW_LEADS ? 1 : 2);

	if (accusation->leads &&
	    (distance > to_beat || (distance == to_beat && extent.start < accusation->lead_start)))
		return false;
	accusation->leads++;
	accusation->lead_distance = distance;
	accusation->lead_start = extent.start;
	return true;
}

struct involvement accused_examine(struct accused *accused, const struct life *life)
{
	struct stretch extent = job_stretch(life->object.trace, life_extent(life));
	struct involvement found = { 0 };

	if (!life->kind->table && !may_be_named(accused, life))
		return found;
	for (size_t i = 0; i < accused->list.count; i++) {
		struct accusation *it = &accused->list.items[i];

		if (!is_in_same_place(it->object, &life->object))
			continue;

		bool has_name = is_named(it->object, life);
		bool is_touched =
			(has_name || (life->kind->table && belongs_to(it, &life->object))) &&
			lived_through(it->about, extent);
		bool stands_for_peer =
			is_touched && it->object->peer && !(it->object->has & ~(unsigned)HAS_RANK);

		if (is_touched)
			charge(&found.touched, it->finding);
		if (it->is_first && (has_name || stands_for_peer) && takes_lead(it, extent))
			charge(&found.led, it->finding);
		if (has_name && it->lives++ < MAX_LIVES_OF_OBJECT)
			charge(&found.named, it->finding);
	}
	return found;
}

void accused_free(struct accused *accused)
{
	free(accused->list.items);
	map_free(&accused->names, NULL);
}
