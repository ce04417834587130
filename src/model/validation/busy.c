/* An object that cannot be destroyed, because others still hold it. */
#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/qp/qp.h"
#include "model/region/user.h"
#include "model/resource/resource.h"
#include "model/validation/checks.h"

enum { NAMED = 4 };

struct keepers {
	struct refused *refused;
	uint64_t count;
	struct buf names;
};

/* The finding points at the first. */
static void add(struct keepers *holders, const struct life *life, const char *name,
		const char *verb, const struct call_stack *stack)
{
	struct life *own = &holders->refused->life;

	if (!holders->count) {
		own->object.has |= life->object.has & (HAS_KEY | HAS_QPN | HAS_ADDR | HAS_LEN);
		own->object.key = life->object.key;
		own->object.qpn = life->object.qpn;
		own->object.addr = life->object.addr;
		own->object.len = life->object.len;
		own->object.made_at = life->object.made_at;
		own->object.created_at = life->object.created_at;
		evidence_append(&own->evidence, &life->evidence);
	}
	if (holders->count++ >= NAMED)
		return;
	buf_addf(&holders->names, "%s%s", holders->names.length ? "; " : "", name);
	if (stack && stack->frames.count)
		buf_addf(&holders->names, ", %s", verb);
	call_stack_add_path(&holders->names, stack);
}

/* Takes the holders over. */
static bool report(const struct inquiry *inquiry, struct keepers *holders, const char *noun,
		   const char *advice)
{
	if (holders->count > NAMED)
		buf_addf(&holders->names, "; and %" PRIu64 " more", holders->count - NAMED);
	if (holders->count)
		because(inquiry, "busy", advice, "the %s is still held by %s", noun,
			buf_string(&holders->names));
	buf_free(&holders->names);
	return holders->count;
}

/* Before any others. */
static void add_regions(struct keepers *holders, struct process *process, uint64_t id)
{
	uint64_t count = user_regions_in_domain(process, id);

	list_for_each(link, user_regions_of(process)) {
		if (holders->count == min_u64(count, NAMED))
			break;

		const struct user_region *region = user_region_peek(process->origin, link);
		const struct life *life = &region->use.life;

		if (region->domain.id == id && !region->window.type)
			add(holders, life,
			    show_as("the region with key 0x%x", life->object.key).text,
			    "registered", life->object.made_at);
	}
	holders->count = count;
}

static void add_qps(struct keepers *holders, struct process *process, uint64_t id)
{
	list_for_each(link, qps_of(process)) {
		const struct qp *qp = container_of(link, struct qp, in_process);
		const struct qp_setup *setup = &qp->setup;

		if (setup->domain.id == id || setup->shared_queue == id || setup->send_cq == id ||
		    setup->recv_cq == id)
			add(holders, &qp->life, show_as("QP 0x%x", setup->own.qpn).text, "made",
			    qp->life.object.created_at);
	}
}

static void add_resources(struct keepers *holders, struct process *process, uint64_t id)
{
	list_for_each(link, resources_of(process)) {
		const struct resource *resource = container_of(link, struct resource, in_process);
		const struct resource_fact *made = &resource->made;

		if (made->parent == id && made->kind != OBJECT_CM_ID)
			add(holders, &resource->life,
			    show_as("%s 0x%" PRIx64, resource_noun(made->kind),
				    made->kind == OBJECT_WINDOW ? made->rkey : made->id)
				    .text,
			    "made", made->stack);
	}
}

bool check_destroy(const struct inquiry *inquiry)
{
	const struct refused_fact *fact = &inquiry->refused->fact;
	const struct resource *resource =
		resource_find(inquiry->origin, fact->process, fact->object);
	struct keepers holders = { .refused = inquiry->refused };

	if (inquiry->error != EBUSY || !fact->object)
		return false;
	add_regions(&holders, inquiry->process, fact->object);
	add_qps(&holders, inquiry->process, fact->object);
	add_resources(&holders, inquiry->process, fact->object);
	return report(inquiry, &holders, resource ? resource_noun(resource->made.kind) : "object",
		      "Destroy things in the opposite order to their making: QPs and address "
		      "handles, then SRQs, windows, regions and CQs, then channels and the PD.");
}

bool check_destroy_qp(const struct inquiry *inquiry)
{
	uint64_t groups = argument(inquiry, "groups");

	return inquiry->error == EBUSY && groups &&
	       because(inquiry, "busy", "Call ibv_detach_mcast, or rdma_leave_multicast, first.",
		       "the QP is still attached to %" PRIu64 " multicast group%s", groups,
		       plural(groups));
}

/* Soft-RoCE says EINVAL for this. */
bool check_dereg_mr(const struct inquiry *inquiry)
{
	uint32_t lkey = (uint32_t)argument(inquiry, "lkey");
	struct keepers holders = { .refused = inquiry->refused };
	uint64_t count =
		lkey ? user_bindings_to(inquiry->process, inquiry->refused->fact.device, lkey) : 0;

	list_for_each(link, user_regions_of(inquiry->process)) {
		if (holders.count == min_u64(count, NAMED))
			break;

		const struct user_region *bound = user_region_peek(inquiry->origin, link);
		const struct life *life = &bound->use.life;

		if (bound->window.region_lkey == lkey &&
		    life->object.device == inquiry->refused->fact.device)
			add(&holders, life, show_as("memory window 0x%x", life->object.key).text,
			    "bound", life->object.made_at);
	}
	holders.count = count;
	return report(inquiry, &holders, show_as("region with lkey 0x%x", lkey).text,
		      "Invalidate or free each window before its region.");
}
