/* Regions on any NIC, from probes on the RDMA core and from the list that netlink gives. */
#include <linux/capability.h>

#include "drivers/own_layout.h"
#include "model/call/call.h"
#include "model/call/registration.h"
#include "model/region/kernel.h"
#include "model/region/user.h"

/* clang-format off */
enum {
	DEV, PROC, OPENER, ID, LKEY, RKEY, ADDR, IOVA, LENGTH, ACCESS, MEMLOCK, PINNED, MM, CAPS,
	USERNS, RET, KIND, DM, WHY, EXIT_CODE, OWNER, TASK, OFFSET, GIVEN
};

static const char *const fields[] = {
	"dev", "proc", "opener", "id", "lkey", "rkey", "addr", "iova", "length", "access", "memlock",
	"pinned", "mm", "caps", "userns", "ret", "kind", "dm", "why", "exit_code", "owner",
	"task", "offset", "given", NULL
};
/* clang-format on */

enum {
	OBJECT_MR = 7,	 /* UVERBS_OBJECT_MR */
	RESOURCE_MR = 4, /* RDMA_RESTRACK_MR */
	ACCESS_ON_DEMAND = 1 << 6,
	SIGNAL_BITS = 0x7f,
	MAX_TASKS = 1 << 14,
};

/*
 * Where the kernel puts the attributes of two ioctls: at twice their numbers in
 * rdma/ib_user_ioctl_cmds.h, with the drivers' own between them.
 */
#define DMABUF_OFFSET 4
#define DMABUF_LENGTH 6
#define DMABUF_IOVA 8
#define DMABUF_ACCESS 12
#define EX_IOVA 6
#define EX_ADDR 8
#define EX_LENGTH 10
#define EX_ACCESS 12
#define EX_FD 14
#define EX_FD_OFFSET 16

enum removal { REMOVAL_ASKED, REMOVAL_CLOSED };

/* What the earlier probes of a thread's call have said. */
struct task_call {
	uint64_t began_at;
	bool has_request;
	bool is_ioctl;
	struct refusal_fact request;
	int32_t process;
	bool is_deregistering;
	struct user_region_fact region;
};

struct probe_state {
	struct map calls; /* by task */
};

static struct task_call *call_of(const struct driver_call *call)
{
	struct map *calls = &((struct probe_state *)call->state)->calls;
	struct task_call *found = map_get(calls, task_of(call->record.event), 0);

	if (!found) {
		if (calls->count == MAX_TASKS)
			map_free(calls, free);
		found = xcalloc(1, sizeof(*found));
		map_put(calls, task_of(call->record.event), 0, found);
	}
	return found;
}

/* Ends the thread's call. What it said counts only if no later call can have been lost. */
static struct task_call end_call(const struct driver_call *call)
{
	struct task_call *found = map_remove(&((struct probe_state *)call->state)->calls,
					     task_of(call->record.event), 0);
	struct task_call result = { 0 };

	if (found && loss_none_since(&call->origin->loss, found->began_at))
		result = *found;
	free(found);
	return result;
}

static uint64_t page_size_of(const struct origin *origin)
{
	return origin_page_size(origin) ? origin_page_size(origin) : LEAST_PAGE_SIZE;
}

static bool memlock_applies(const struct record *record)
{
	bool is_exempt =
		record_number(record, CAPS) >> CAP_IPC_LOCK & 1 && !record_number(record, USERNS);

	return record_number(record, MM) && !is_exempt &&
	       record_number(record, MEMLOCK) != UINT64_MAX;
}

static struct task_call *begin_request(const struct driver_call *call, enum memory_kind memory,
				       uint64_t address)
{
	const struct record *record = &call->record;
	uint32_t access = record_u32(record, ACCESS);
	struct task_call *begun = call_of(call);

	if (memory == MEMORY_HOST && access & ACCESS_ON_DEMAND)
		memory = MEMORY_ON_DEMAND;
	*begun = (struct task_call){
		.began_at = call->origin->now,
		.has_request = true,
		.request = { .device = driver_intern(call, DEV),
			     .process = record_int(record, PROC),
			     .address = address,
			     .iova = record_number(record, IOVA),
			     .length = record_number(record, LENGTH),
			     .access = access,
			     .memory = memory,
			     .has_memlock = memlock_applies(record),
			     .memlock = record_number(record, MEMLOCK),
			     .pinned = record_number(record, PINNED) * page_size_of(call->origin) },
	};
	return begun;
}

static void on_request(const struct driver_call *call)
{
	begin_request(call, (enum memory_kind)call->variant, record_number(&call->record, ADDR));
}

static void on_dmabuf_request(const struct driver_call *call)
{
	begin_request(call, MEMORY_DMA_BUF, record_number(&call->record, OFFSET))->is_ioctl = true;
}

/* The slot of an attribute that was not given holds whatever was there before. */
static uint64_t if_given(const struct record *record, unsigned slot, int field)
{
	return record_number(record, GIVEN) >> slot & 1 ? record_number(record, field) : 0;
}

static void on_extended_request(const struct driver_call *call)
{
	const struct record *record = &call->record;

	if (record_number(record, GIVEN) >> EX_FD & 1)
		begin_request(call, MEMORY_DMA_BUF, if_given(record, EX_FD_OFFSET, OFFSET));
	else
		begin_request(call, MEMORY_HOST, if_given(record, EX_ADDR, ADDR));
	call_of(call)->is_ioctl = true;
}

static void on_refusal(const struct driver_call *call)
{
	if (record_int(&call->record, RET) >= 0)
		return;

	struct task_call ended = end_call(call);

	if (!ended.has_request || !ended.request.process)
		return;
	ended.request.error = (int32_t)-record_u32(&call->record, RET);
	refusal_add(call->origin, call->record.event, &ended.request);
}

static void on_owner(const struct driver_call *call)
{
	if (record_u32(&call->record, KIND) != RESOURCE_MR)
		return;

	struct task_call *under_way = call_of(call);

	under_way->process = record_int(&call->record, PROC);
	if (!under_way->has_request)
		under_way->began_at = call->origin->now;
}

static struct user_region_fact region_of_event(const struct driver_call *call, int owner_field)
{
	const struct record *record = &call->record;

	return (struct user_region_fact){
		.event = record->event,
		.family = "probes",
		.device = driver_intern(call, DEV),
		.process = record_int(record, owner_field),
		.handle = record_u32(record, ID),
		.handle_is_id = true,
		.lkey = record_u32(record, LKEY),
		.rkey = record_u32(record, RKEY),
		.iova = record_number(record, IOVA),
		.lacks_iova = !record_has(record, IOVA),
		.length = record_number(record, LENGTH),
		.lacks_access = true,
	};
}

static void add_request(const struct origin *origin, struct user_region_fact *fact,
			const struct task_call *ended)
{
	const struct refusal_fact *request = &ended->request;

	/* After an ioctl the core keeps neither iova nor length; only some drivers do. */
	if (ended->is_ioctl) {
		if (fact->length && fact->length != request->length)
			return;
		fact->length = request->length;
		fact->iova = request->iova;
	} else if (request->memory == MEMORY_DMA_BUF) {
		fact->length = request->length;
		fact->lacks_iova = !fact->iova;
	} else if (request->length != fact->length || request->iova != fact->iova) {
		return;
	}
	fact->lacks_access = false;
	fact->access = request->access;
	fact->address = request->address;
	fact->memory = request->memory;
	fact->duration = elapsed(ended->began_at, origin->now);
	if (fact->memory == MEMORY_HOST)
		fact->pinned = pages_spanned(fact->address, fact->length, page_size_of(origin)) *
			       page_size_of(origin);
}

/* irdma's provider registers the memory of each QP, CQ and SRQ, and those get no key. */
static bool is_a_queue(const struct user_region_fact *fact)
{
	return !fact->lkey && !fact->rkey;
}

static void on_new(const struct driver_call *call)
{
	if (record_u32(&call->record, KIND) != OBJECT_MR)
		return;

	struct user_region_fact fact = region_of_event(call, OPENER);
	struct task_call ended = end_call(call);

	if (is_a_queue(&fact))
		return;
	if (ended.process)
		fact.process = ended.process;
	if (record_number(&call->record, DM))
		fact.memory = MEMORY_DEVICE;
	else if (ended.has_request)
		add_request(call->origin, &fact, &ended);
	user_region_registered(call->origin, &fact);
}

static void on_free(const struct driver_call *call)
{
	struct user_region_fact fact = region_of_event(call, PROC);
	uint32_t why = record_u32(&call->record, WHY);

	end_call(call);
	if (is_a_queue(&fact))
		return;
	if (why == REMOVAL_ASKED) {
		*call_of(call) = (struct task_call){ .began_at = call->origin->now,
						     .is_deregistering = true,
						     .region = fact };
		user_region_deregistered(call->origin, &fact);
	} else if (why == REMOVAL_CLOSED) {
		user_region_reclaimed(call->origin, &fact,
				      record_u32(&call->record, EXIT_CODE) & SIGNAL_BITS
					      ? PROCESS_KILLED
					      : PROCESS_EXITED);
	} else {
		user_region_torn_down(call->origin, &fact);
	}
}

/* Only failures are traced, so the region has been ended already, and begins anew. */
static void on_free_failed(const struct driver_call *call)
{
	struct task_call ended = end_call(call);
	struct user_region_fact *fact = &ended.region;

	if (!ended.is_deregistering || record_int(&call->record, RET) >= 0)
		return;
	fact->event = call->record.event;
	user_region_found(call->origin, fact, "it could not be deregistered");
	call_failed(call->origin,
		    &(struct failure_fact){ .event = fact->event,
					    .call = FAILED_DEREGISTRATION,
					    .error = (int32_t)-record_u32(&call->record, RET),
					    .object = { .has = HAS_PID | HAS_KEY,
							.key = fact->rkey,
							.pid = fact->process,
							.device = fact->device } });
}

static void on_change(const struct driver_call *call)
{
	end_call(call);
	claim(call->origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "reregistration",
			       .event = call->record.event,
			       .advice = "'rdma res show mr -dd' shows what the kernel has now." },
	      "Process %d called ibv_rereg_mr. If the driver changed the region in place, the "
	      "trace still shows its first address, length and access.",
	      record_int(&call->record, PROC));
}

static struct kernel_region_fact kernel_region_of(const struct driver_call *call)
{
	const struct record *record = &call->record;

	return (struct kernel_region_fact){
		.event = record->event,
		.owner = driver_intern(call, OWNER),
		.device = driver_intern(call, DEV),
		.id = record_u32(record, ID),
		.key = record_u32(record, LKEY),
		.has_iova = record_has(record, IOVA),
		.iova = record_number(record, IOVA),
		.length = record_number(record, LENGTH),
	};
}

static void on_map(const struct driver_call *call)
{
	if (driver_traces_module(call, OWNER))
		return;

	struct kernel_region_fact fact = kernel_region_of(call);

	kernel_region_mapping(call->origin, &fact);
}

static void on_kernel_free(const struct driver_call *call)
{
	if (record_number(&call->record, TASK))
		return;

	struct kernel_region_fact fact = kernel_region_of(call);

	kernel_region_destroyed(call->origin, &fact);
}

static void on_listed(const struct driver_call *call)
{
	struct user_region_fact fact = region_of_event(call, PROC);

	if (fact.process < 0) {
		struct kernel_region_fact kernels = kernel_region_of(call);

		kernel_region_listed(call->origin, &kernels);
	} else if (call->origin->seen & SEES_USER_REGION_END && !is_a_queue(&fact) &&
		   !user_region_has_ended(user_region_in(call->origin), &fact)) {
		user_region_found(call->origin, &fact, "the kernel lists it");
	}
}

static void on_unlisted(const struct driver_call *call)
{
	struct user_region_fact fact = region_of_event(call, PROC);

	user_region_unlisted(call->origin, &fact);
}

static void release(void *state)
{
	map_free(&((struct probe_state *)state)->calls, free);
}

/* clang-format off */
#define COMMAND "attrs.ucore.inbuf(user ib_uverbs_reg_mr)"
/* A probe cannot name the running task, but it can reach the one that opened the device. */
#define CALLER "attrs.ufile.ucontext.res.task"
#define MR_FIELDS(mr) \
	"id=" mr ".res.id:u", "lkey=" mr ".lkey:x", "rkey=" mr ".rkey:x", "iova=" mr ".iova:x", \
	"length=" mr ".length:u"
#define MR_LAYOUT \
	PROBED "dev=\"{dev:s}\" id={id:d} lkey={lkey:x} rkey={rkey:x} iova={iova:x} length={length:d} "
#define FREED "uobject.object(ib_mr)"
#define CALLER_FIELDS "dev=attrs.ufile.device.ib_dev.name:string", "proc=" CALLER ".tgid:s"
#define CALLER_LAYOUT PROBED "dev=\"{dev:s}\" proc={proc:d} "
#define LIMIT_FIELDS \
	"memlock=" CALLER ".signal.rlim[RLIMIT_MEMLOCK].rlim_cur:x", \
	"mm=" CALLER ".group_leader.mm:x", "pinned=" CALLER ".group_leader.mm.pinned_vm:u", \
	"caps=" CALLER ".group_leader.cred.cap_effective:x", \
	"userns=" CALLER ".group_leader.cred.user_ns.level:s"
#define LIMIT_LAYOUT "memlock={memlock:x} mm={mm:x} pinned={pinned:d} caps={caps:x} userns={userns:D}"
/* An ioctl's attribute of eight bytes or less has its value in place. */
#define ATTRIBUTE(slot) ATTRIBUTE_AT(slot)
#define ATTRIBUTE_AT(slot) "attrs.attrs[" #slot "].ptr_attr.data"
/* Linux has these since 5.12 and 6.17. Every form of dma-buf, pinned or not, comes through them. */
#define REG_DMABUF_MR "ib_uverbs_handler_UVERBS_METHOD_REG_DMABUF_MR"
#define REG_MR_EX "ib_uverbs_handler_UVERBS_METHOD_REG_MR"

static const struct driver_event events[] = {
	EVENT("probe_reg_mr",
	      LAYOUTS(CALLER_LAYOUT "addr={addr:x} iova={iova:x} length={length:d} "
		      "access={access:x} " LIMIT_LAYOUT),
	      on_request, MEMORY_HOST,
	      KPROBE("ib_uverbs", "ib_uverbs_reg_mr",
		     .shows = "regions' access flags and pinned bytes",
		     FETCHES(CALLER_FIELDS,
			     "addr=" COMMAND ".start:x", "iova=" COMMAND ".hca_va:x",
			     "length=" COMMAND ".length:u", "access=" COMMAND ".access_flags:x", LIMIT_FIELDS))),
	EVENT("probe_reg_failed", LAYOUTS(PROBED "ret={ret:D}"), on_refusal,
	      KPROBE("ib_uverbs", "ib_uverbs_reg_mr",
		     .filter = "ret < 0",
		     .shows = "the limit that a failed registration met",
		     FETCHES("ret=$retval:s"))),
	EVENT("probe_reg_mr_ex",
	      LAYOUTS(CALLER_LAYOUT "given={given:x} addr={addr:x} offset={offset:x} iova={iova:x} "
		      "length={length:d} access={access:x} " LIMIT_LAYOUT),
	      on_extended_request, .flags = EVENT_OF_NEWER_KERNELS,
	      KPROBE("ib_uverbs", REG_MR_EX,
		     .shows = "calls of ibv_reg_mr_ex",
		     FETCHES(CALLER_FIELDS, "given=attrs.attr_present[0]:x",
			     "addr=" ATTRIBUTE(EX_ADDR) ":x", "offset=" ATTRIBUTE(EX_FD_OFFSET) ":x",
			     "iova=" ATTRIBUTE(EX_IOVA) ":x", "length=" ATTRIBUTE(EX_LENGTH) ":u",
			     "access=" ATTRIBUTE(EX_ACCESS) ":x", LIMIT_FIELDS))),
	EVENT("probe_reg_ex_failed", LAYOUTS(PROBED "ret={ret:D}"), on_refusal,
	      .flags = EVENT_OF_NEWER_KERNELS,
	      KPROBE("ib_uverbs", REG_MR_EX,
		     .filter = "ret < 0",
		     .shows = "calls of ibv_reg_mr_ex",
		     FETCHES("ret=$retval:s"))),
	EVENT("probe_reg_dmabuf_mr",
	      LAYOUTS(CALLER_LAYOUT "offset={offset:x} iova={iova:x} length={length:d} "
		      "access={access:X}"),
	      on_dmabuf_request, .flags = EVENT_OF_NEWER_KERNELS,
	      KPROBE("ib_uverbs", REG_DMABUF_MR,
		     .shows = "dma-buf registrations",
		     FETCHES(CALLER_FIELDS,
			     "offset=" ATTRIBUTE(DMABUF_OFFSET) ":x", "iova=" ATTRIBUTE(DMABUF_IOVA) ":x",
			     "length=" ATTRIBUTE(DMABUF_LENGTH) ":u", "access=" ATTRIBUTE(DMABUF_ACCESS) ":x"))),
	EVENT("probe_reg_dmabuf_failed", LAYOUTS(PROBED "ret={ret:D}"), on_refusal,
	      .flags = EVENT_OF_NEWER_KERNELS,
	      KPROBE("ib_uverbs", REG_DMABUF_MR,
		     .filter = "ret < 0",
		     .shows = "dma-buf registrations",
		     FETCHES("ret=$retval:s"))),
	/* Only older recordings have this one, from ib_umem_dmabuf_get. */
	EVENT("probe_reg_dmabuf", LAYOUTS(PROBED "length={length:d} access={access:X}"),
	      on_request, MEMORY_DMA_BUF),
	EVENT("probe_rereg_mr", LAYOUTS(PROBED "proc={proc:D}"), on_change,
	      KPROBE("ib_uverbs", "ib_uverbs_rereg_mr",
		     .shows = "re-registrations",
		     FETCHES("proc=" CALLER ".tgid:s"))),
	/* The object may be no region, so no pointer in it is followed. */
	EVENT("probe_new_mr", LAYOUTS(MR_LAYOUT "dm={dm:x} opener={opener:d} kind={kind:D}"), on_new,
	      KPROBE("ib_uverbs", "alloc_commit_idr_uobject",
		     .filter = "kind == 7",
		     .shows = "short-lived regions and the rate of registrations",
		     FETCHES("dev=uobj.context.device.name:string", MR_FIELDS("uobj.object(ib_mr)"),
			     "dm=uobj.object(ib_mr).dm:x", "opener=uobj.context.res.task.tgid:s",
			     "kind=uobj.uapi_object.id:u"))),
	EVENT("probe_free_mr", LAYOUTS(MR_LAYOUT "proc={proc:d} exit_code={exit_code:x} why={why:D}"),
	      on_free, .sight = SEES_USER_REGION_END,
	      KPROBE("ib_uverbs", "uverbs_free_mr",
		     .shows = "leaked regions",
		     FETCHES("dev=" FREED ".device.name:string",
			     MR_FIELDS(FREED), "proc=" FREED ".res.task.tgid:s",
			     "exit_code=" FREED ".res.task.signal.group_exit_code:x", "why=why:u"))),
	EVENT("probe_free_failed", LAYOUTS(PROBED "ret={ret:D}"), on_free_failed,
	      KPROBE("ib_uverbs", "uverbs_free_mr",
		     .filter = "ret < 0",
		     .shows = "failed deregistrations",
		     FETCHES("ret=$retval:s"))),
	EVENT("probe_own_mr", LAYOUTS(PROBED "proc={proc:d} kind={kind:D}"), on_owner,
	      KPROBE("ib_core", "rdma_restrack_add",
		     .filter = "kind == 4 && task != 0",
		     .shows = "who registers on an inherited device",
		     FETCHES("proc=res.task.tgid:s",
			     "kind=res.type:u", "task=res.task:x"))),
	EVENT("probe_map_mr", LAYOUTS(MR_LAYOUT "owner=\"{owner:s}\""), on_map,
	      .flags = EVENT_PER_IO,
	      KPROBE("ib_core", "ib_map_mr_sg",
		     .shows = "the kernel's own regions",
		     FETCHES("dev=mr.device.name:string", MR_FIELDS("mr"),
			     "owner=mr.res.kern_name:string"))),
	EVENT("probe_dereg_mr", LAYOUTS(MR_LAYOUT "task={task:X}"), on_kernel_free,
	      KPROBE("ib_core", "ib_dereg_mr_user",
		     .filter = "task == 0",
		     .shows = "the kernel's own regions",
		     FETCHES("dev=mr.device.name:string",
			     MR_FIELDS("mr"), "task=mr.res.task:x"))),
	EVENT("rdmatrace_region",
	      OWN_LAYOUTS(rdmatrace_region),
	      on_listed, .flags = EVENT_NOT_RDMA, .system = "rdmatrace"),
	EVENT("rdmatrace_unlisted", OWN_LAYOUTS(rdmatrace_unlisted), on_unlisted,
	      .flags = EVENT_NOT_RDMA, .system = "rdmatrace", .sight = SEES_USER_REGION_END),
	{ 0 },
};
/* clang-format on */

const struct driver probes_mr_driver = {
	.family = "probes",
	.system = PROBE_SYSTEM,
	.fields = fields,
	.events = events,
	.state_size = sizeof(struct probe_state),
	.release = release,
};
