#include "verbs/registration.h"

#include "verbs/call.h"
#include "verbs/events.h"
#include "verbs/heap.h"
#include "verbs/neighbours.h"
#include "verbs/notes.h"
#include "verbs/refusal.h"
#include "verbs/rings.h"

/* One form calls another, and only the outermost counts. */
THREAD_LOCAL bool registering;

struct attempt {
	struct ibv_context *verbs;
	struct region_facts facts;
	uint64_t started;
	bool nested;
};

static void record_region(const char *device, const struct region_facts *region, uint64_t duration)
{
	EMIT(verbs_reg_mr, .dev = device, .mr = region->mr, .pd = region->domain.id,
	     .lkey = region->lkey, .rkey = region->rkey, .addr = region->addr, .iova = region->iova,
	     .length = region->length, .access = region->access, .kind = region->kind,
	     .duration = duration, .stack = region->stack, .pd_handle = region->domain.handle,
	     .pd_imported = region->domain.is_imported);
}

static void record_refusal(const char *device, struct ibv_context *verbs,
			   const struct region_facts *wanted, int error)
{
	struct refusal refusal = refusal_figures(verbs, wanted);

	EMIT(verbs_reg_failed, .dev = device, .addr = wanted->addr, .length = wanted->length,
	     .access = wanted->access, .kind = wanted->kind, .error = error, .range = refusal.range,
	     .memlock = refusal.memlock, .pinned = refusal.pinned, .regions = refusal.regions,
	     .max_mr = refusal.max_mr, .maps = refusal.maps, .max_map_count = refusal.max_map_count,
	     .stack = wanted->stack, .iova = wanted->iova);
}

static struct attempt begin(struct ibv_pd *pd, enum memory_kind kind, uint64_t addr, size_t length,
			    uint64_t iova, unsigned access)
{
	struct attempt attempt = {
		.verbs = pd->context,
		.facts = { .domain = domain_of(pd),
			   .addr = addr,
			   .iova = access & IBV_ACCESS_ZERO_BASED ? 0 : iova,
			   .length = length,
			   .access = access,
			   .kind = kind },
		.nested = registering,
		.started = rdmatrace_clock(),
	};

	if (kind == MEMORY_HOST && (access & IBV_ACCESS_ON_DEMAND))
		attempt.facts.kind = MEMORY_ON_DEMAND;
	registering = true;
	return attempt;
}

static struct attempt begin_host(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				 int access)
{
	return begin(pd, MEMORY_HOST, (uintptr_t)addr, length, iova, (unsigned)access);
}

static struct ibv_mr *finish(struct attempt *attempt, struct ibv_mr *mr)
{
	KEEP_ERRNO;
	struct region_facts *facts = &attempt->facts;
	const char *device = attempt->verbs->device->name;
	uint64_t duration = rdmatrace_clock() - attempt->started;

	registering = attempt->nested;
	if (attempt->nested)
		return mr;
	if (facts->kind == MEMORY_HOST &&
	    (mr ? pinned_device_memory(facts->addr) : is_device_memory(facts->addr)))
		facts->kind = MEMORY_DEVICE;
	facts->stack = rdmatrace_stack();
	if (!mr) {
		record_refusal(device, attempt->verbs, facts, kept_errno > 0 ? kept_errno : EIO);
		return NULL;
	}
	facts->mr = (uintptr_t)mr;
	facts->lkey = mr->lkey;
	facts->rkey = mr->rkey;
	record_region(device, facts, duration);
	if (facts->kind == MEMORY_HOST) {
		heap_inspect();
		neighbours_expect_unmaps();
	}
	region_add(context_of(attempt->verbs), facts);
	return mr;
}

struct ibv_mr *hook_ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	struct attempt attempt = begin_host(pd, addr, length, (uintptr_t)addr, access);

	return finish(&attempt, CALL_OR_NULL(ibv_reg_mr, pd, addr, length, access));
}

struct ibv_mr *hook_ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				    int access)
{
	struct attempt attempt = begin_host(pd, addr, length, iova, access);

	return finish(&attempt, CALL_OR_NULL(ibv_reg_mr_iova, pd, addr, length, iova, access));
}

struct ibv_mr *hook_ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				     unsigned access)
{
	struct attempt attempt = begin_host(pd, addr, length, iova, (int)access);

	return finish(&attempt, CALL_OR_NULL(ibv_reg_mr_iova2, pd, addr, length, iova, access));
}

struct ibv_mr *hook_ibv_reg_buf_mr(struct ibv_pd *pd, void *buffer, void *addr, size_t length,
				   int access)
{
	struct attempt attempt = begin_host(pd, addr, length, (uintptr_t)addr, access);

	return finish(&attempt, CALL_OR_NULL(ibv_reg_buf_mr, pd, buffer, addr, length, access));
}

struct ibv_mr *hook_ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				      uint64_t iova, int fd, int access)
{
	struct attempt attempt = begin(pd, MEMORY_DMA_BUF, offset, length, iova, (unsigned)access);

	return finish(&attempt,
		      CALL_OR_NULL(ibv_reg_dmabuf_mr, pd, offset, length, iova, fd, access));
}

struct ibv_mr *hook_mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					 uint64_t iova, int fd, int access, int mlx5_access)
{
	struct attempt attempt = begin(pd, MEMORY_DMA_BUF, offset, length, iova, (unsigned)access);

	return finish(&attempt, CALL_OR_NULL(mlx5dv_reg_dmabuf_mr, pd, offset, length, iova, fd,
					     access, mlx5_access));
}

struct ibv_mr *hook_ibv_reg_mr_ex(struct ibv_pd *pd, struct mr_request *request)
{
	uint64_t has = request->comp_mask;
	uint64_t addr = has & MR_HAS_ADDR ? (uintptr_t)request->addr : 0;
	uint64_t iova = has & MR_HAS_IOVA ? request->iova : addr;
	struct attempt attempt = begin(pd, has & MR_HAS_FD ? MEMORY_DMA_BUF : MEMORY_HOST,
				       has & MR_HAS_FD_OFFSET ? request->fd_offset : addr,
				       request->length, iova, (unsigned)request->access);

	return finish(&attempt, CALL_OR_NULL(ibv_reg_mr_ex, pd, request));
}

struct ibv_mr *traced_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned access)
{
	struct context *context = context_of(pd->context);
	struct attempt attempt = begin(pd, MEMORY_DEVICE, offset, length, 0, access);

	return finish(&attempt, context->extended.reg_dm_mr(pd, dm, offset, length, access));
}

/* It pins nothing and is no region, but requests may name its key. */
struct ibv_mr *traced_alloc_null_mr(struct ibv_pd *pd)
{
	struct context *context = context_of(pd->context);
	struct call call = call_begin("ibv_alloc_null_mr", pd->context, NULL);
	struct ibv_mr *mr = context->extended.alloc_null_mr(pd);

	if (call_made(&call, mr, NO_ARGUMENTS)) {
		context->device->null_key = device_key(context->device, mr->lkey);
		EMIT(verbs_null_mr, .dev = context->device->name, .lkey = mr->lkey);
	}
	return mr;
}

/*
 * A release is recorded before it is made: from then on a peer may fail on the key, or another
 * thread be given it. So a release that fails has to be followed by the region again.
 */
static void record_again(const char *device, const struct region_facts *facts)
{
	record_region(device, facts, 0);
}

int hook_ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		      int access)
{
	struct region_facts old;
	struct region *region = region_of(mr, &old);

	if (!region)
		return REAL(ibv_rereg_mr)(mr, flags, pd, addr, length, access);
	const char *device = mr->context->device->name;
	EMIT(verbs_dereg_mr, .dev = device, .mr = old.mr, .stack = rdmatrace_stack());
	unsigned rights = flags & IBV_REREG_MR_CHANGE_ACCESS ? (unsigned)access : old.access;
	struct attempt attempt =
		flags & IBV_REREG_MR_CHANGE_TRANSLATION
			? begin_host(mr->pd, addr, length, (uintptr_t)addr, (int)rights)
			: begin(mr->pd, old.kind, old.addr, old.length, old.iova, rights);
	int result = REAL(ibv_rereg_mr)(mr, flags, pd, addr, length, access);
	/* This one failure comes after the new region is in place. */
	bool replaced = result == 0 || result == IBV_REREG_MR_ERR_DO_FORK_OLD;

	if (replaced) {
		KEEP_ERRNO;
		if (flags & IBV_REREG_MR_CHANGE_PD)
			attempt.facts.domain = domain_of(pd);
		region_remove(region);
	} else {
		record_again(device, &old);
	}
	finish(&attempt, replaced ? mr : NULL);
	return result;
}

static int release_unknown(struct ibv_mr *mr)
{
	const char *device = mr->context->device->name;
	uintptr_t id = (uintptr_t)mr;

	if (regions_were_inherited())
		note(NOTE_INHERITED);
	int error = REAL(ibv_dereg_mr)(mr);
	/* Or else it would count as a leak. */
	if (!error && regions_were_left_out())
		EMIT(verbs_dereg_mr, .dev = device, .mr = id, .stack = rdmatrace_stack());
	return error;
}

int hook_ibv_dereg_mr(struct ibv_mr *mr)
{
	struct region_facts facts;
	struct region *region = region_of(mr, &facts);
	struct call call = call_begin("ibv_dereg_mr", mr->context, mr);

	if (!region)
		return call_returned(&call, release_unknown(mr), NO_ARGUMENTS);
	const char *device = mr->context->device->name;
	uint64_t stack = rdmatrace_stack();
	neighbours_check();
	rings_look_before_release();
	EMIT(verbs_dereg_mr, .dev = device, .mr = facts.mr, .stack = stack);
	int error = REAL(ibv_dereg_mr)(mr);
	KEEP_ERRNO;
	if (error)
		record_again(device, &facts);
	else
		region_remove(region);
	errno = kept_errno;
	call_returned(&call, error, "lkey=0x%x", facts.lkey);
	if (error)
		EMIT(verbs_dereg_mr, .dev = device, .mr = facts.mr,
		     .error = error < 0 ? kept_errno : error, .stack = stack);
	return error;
}
