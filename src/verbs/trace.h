/* The verbs tracer's events. docs/verbs-tracer.md says what each field means. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbs

#if !defined(VERBS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VERBS_TRACE_H

#include "tracepoint/runtime.h"
#include "verbs/qp.h"
#include "verbs/refusal.h"

/* clang-format off */
TRACE_EVENT(verbs_reg_mr,
	TP_PROTO(const char *device, const struct region_facts *region, u64 duration),
	TP_ARGS(device, region, duration),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, device)
		__field(u64, mr)
		__field(u64, pd)
		__field(u32, lkey)
		__field(u32, rkey)
		__field(u64, addr)
		__field(u64, iova)
		__field(u64, length)
		__field(u32, access)
		__field(u32, kind)
		__field(u64, duration)
		__field(u64, stack)
		__field(u32, pd_handle)
		__field(u32, pd_imported)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->mr = region->mr;
		__entry->pd = region->domain.id;
		__entry->lkey = region->lkey;
		__entry->rkey = region->rkey;
		__entry->addr = region->addr;
		__entry->iova = region->iova;
		__entry->length = region->length;
		__entry->access = region->access;
		__entry->kind = region->kind;
		__entry->duration = duration;
		__entry->stack = region->stack;
		__entry->pd_handle = region->domain.handle;
		__entry->pd_imported = region->domain.is_imported;
	),
	TP_printk("proc=%d dev=%s mr=0x%llx pd=0x%llx lkey=0x%x rkey=0x%x addr=0x%llx "
		  "iova=0x%llx length=%llu access=0x%x kind=%u duration=%llu stack=0x%llx "
		  "pd_handle=%u pd_imported=%u",
		  __entry->proc, __get_str(dev), __entry->mr, __entry->pd, __entry->lkey,
		  __entry->rkey, __entry->addr, __entry->iova, __entry->length, __entry->access,
		  __entry->kind, __entry->duration, __entry->stack, __entry->pd_handle,
		  __entry->pd_imported)
);

TRACE_EVENT(verbs_null_mr,
	TP_PROTO(const char *device, u32 lkey),
	TP_ARGS(device, lkey),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, device)
		__field(u32, lkey)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->lkey = lkey;
	),
	TP_printk("proc=%d dev=%s lkey=0x%x",
		  __entry->proc, __get_str(dev), __entry->lkey)
);

TRACE_EVENT(verbs_reg_failed,
	TP_PROTO(const char *device, const struct region_facts *region, int error,
		 const struct refusal *refusal),
	TP_ARGS(device, region, error, refusal),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, device)
		__field(u64, addr)
		__field(u64, length)
		__field(u32, access)
		__field(u32, kind)
		__field(int, error)
		__field(u32, range)
		__field(s64, memlock)
		__field(u64, pinned)
		__field(u64, regions)
		__field(u64, max_mr)
		__field(u64, maps)
		__field(u64, max_map_count)
		__field(u64, stack)
		__field(u64, iova)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->addr = region->addr;
		__entry->length = region->length;
		__entry->access = region->access;
		__entry->kind = region->kind;
		__entry->error = error;
		__entry->range = refusal->range;
		__entry->memlock = refusal->memlock;
		__entry->pinned = refusal->pinned;
		__entry->regions = refusal->regions;
		__entry->max_mr = refusal->max_mr;
		__entry->maps = refusal->maps;
		__entry->max_map_count = refusal->max_map_count;
		__entry->stack = region->stack;
		__entry->iova = region->iova;
	),
	TP_printk("proc=%d dev=%s addr=0x%llx length=%llu access=0x%x kind=%u error=%d range=%u "
		  "memlock=%lld pinned=%llu regions=%llu max_mr=%llu maps=%llu "
		  "max_map_count=%llu stack=0x%llx iova=0x%llx",
		  __entry->proc, __get_str(dev), __entry->addr, __entry->length, __entry->access,
		  __entry->kind, __entry->error, __entry->range, __entry->memlock,
		  __entry->pinned, __entry->regions, __entry->max_mr, __entry->maps,
		  __entry->max_map_count, __entry->stack, __entry->iova)
);

TRACE_EVENT(verbs_dereg_mr,
	TP_PROTO(const char *device, u64 mr, int error, u64 stack),
	TP_ARGS(device, mr, error, stack),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, device)
		__field(u64, mr)
		__field(int, error)
		__field(u64, stack)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->mr = mr;
		__entry->error = error;
		__entry->stack = stack;
	),
	TP_printk("proc=%d dev=%s mr=0x%llx error=%d stack=0x%llx",
		  __entry->proc, __get_str(dev), __entry->mr, __entry->error, __entry->stack)
);

TRACE_EVENT(verbs_unmap,
	TP_PROTO(u64 addr, u64 length, const char *how, bool shared, u64 stack),
	TP_ARGS(addr, length, how, shared, stack),
	TP_STRUCT__entry(
		__field(int, proc)
		__field(u64, addr)
		__field(u64, length)
		__string(how, how)
		__field(u32, shared)
		__field(u64, stack)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__entry->addr = addr;
		__entry->length = length;
		__assign_str(how);
		__entry->shared = shared;
		__entry->stack = stack;
	),
	TP_printk("proc=%d addr=0x%llx length=%llu how=%s shared=%u stack=0x%llx",
		  __entry->proc, __entry->addr, __entry->length, __get_str(how), __entry->shared,
		  __entry->stack)
);

TRACE_EVENT(verbs_qp,
	TP_PROTO(const struct queue *queue, const struct connection *link, const char *gid,
		 const char *dest_gid),
	TP_ARGS(queue, link, gid, dest_gid),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, queue->device->name)
		__field(u32, qpn)
		__field(u64, pd)
		__field(u64, srq)
		__field(u64, srq_pd)
		__field(u32, type)
		__field(u32, state)
		__field(u32, access)
		__field(u32, port)
		__field(u32, lid)
		__string(gid, gid)
		__field(u32, psn)
		__field(u32, dest_qpn)
		__field(u32, dest_lid)
		__string(dest_gid, dest_gid)
		__field(u32, dest_psn)
		__field(u32, timeout)
		__field(u32, retry_cnt)
		__field(u32, rnr_retry)
		__field(u32, min_rnr_timer)
		__field(u32, pd_handle)
		__field(u32, pd_imported)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->qpn = queue->qpn;
		__entry->pd = queue->domain.id;
		__entry->srq = queue->srq;
		__entry->srq_pd = link->srq_pd;
		__entry->type = link->type;
		__entry->state = link->state;
		__entry->access = link->access;
		__entry->port = link->port;
		__entry->lid = link->lid;
		__assign_str(gid);
		__entry->psn = link->psn;
		__entry->dest_qpn = link->dest_qpn;
		__entry->dest_lid = link->dest_lid;
		__assign_str(dest_gid);
		__entry->dest_psn = link->dest_psn;
		__entry->timeout = link->timeout;
		__entry->retry_cnt = link->retry_cnt;
		__entry->rnr_retry = link->rnr_retry;
		__entry->min_rnr_timer = link->min_rnr_timer;
		__entry->pd_handle = queue->domain.handle;
		__entry->pd_imported = queue->domain.is_imported;
	),
	TP_printk("proc=%d dev=%s qpn=0x%x pd=0x%llx srq=0x%llx srq_pd=0x%llx type=%u state=%u "
		  "access=0x%x port=%u lid=%u gid=%s psn=0x%x dest_qpn=0x%x dest_lid=%u "
		  "dest_gid=%s dest_psn=0x%x timeout=%u retry_cnt=%u rnr_retry=%u min_rnr_timer=%u "
		  "pd_handle=%u pd_imported=%u",
		  __entry->proc, __get_str(dev), __entry->qpn, __entry->pd, __entry->srq,
		  __entry->srq_pd, __entry->type, __entry->state, __entry->access, __entry->port,
		  __entry->lid, __get_str(gid), __entry->psn, __entry->dest_qpn, __entry->dest_lid,
		  __get_str(dest_gid), __entry->dest_psn, __entry->timeout, __entry->retry_cnt,
		  __entry->rnr_retry, __entry->min_rnr_timer, __entry->pd_handle,
		  __entry->pd_imported)
);

TRACE_EVENT(verbs_qp_destroy,
	TP_PROTO(const struct queue *queue),
	TP_ARGS(queue),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, queue->device->name)
		__field(u32, qpn)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->qpn = queue->qpn;
	),
	TP_printk("proc=%d dev=%s qpn=0x%x",
		  __entry->proc, __get_str(dev), __entry->qpn)
);

TRACE_EVENT(verbs_async,
	TP_PROTO(const char *device, u32 type, u32 qpn, u32 port),
	TP_ARGS(device, type, qpn, port),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, device)
		__field(u32, type)
		__field(u32, qpn)
		__field(u32, port)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->type = type;
		__entry->qpn = qpn;
		__entry->port = port;
	),
	TP_printk("proc=%d dev=%s type=%u qpn=0x%x port=%u",
		  __entry->proc, __get_str(dev), __entry->type, __entry->qpn, __entry->port)
);

/* This one is also parked, so it has no __string. What a post writes comes first. */
TRACE_EVENT(verbs_request,
	TP_PROTO(const struct device *device, const struct request *request,
		 const struct ibv_sge *sge, const struct outcome *outcome),
	TP_ARGS(device, request, sge, outcome),
	TP_STRUCT__entry(
		__field(int, proc)
		__field(u32, opcode)
		__field(u64, wr_id)
		__field(u64, posted)
		__field(u64, addr)
		__field(u64, total)
		__field(u64, remote_addr)
		__field(u32, lkey)
		__field(u32, length)
		__field(u32, rkey)
		__field(u16, sges)
		__field(u16, signalled)
		__field(u32, qpn)
		__field(u32, reason)
		__field(u32, status)
		__field(u32, vendor_err)
		__field(u64, pending_until)
		__field(s64, rnr_naks)
		__array(char, dev, IBV_SYSFS_NAME_MAX)
	),
	TP_fast_assign(
		describe_outcome(__entry, device, outcome);
		describe_request(__entry, request, sge);
	),
	TP_printk("proc=%d dev=%s qpn=0x%x reason=%u wr_id=0x%llx opcode=%u status=%u "
		  "vendor_err=0x%x posted=%llu pending_until=%llu lkey=0x%x addr=0x%llx "
		  "length=%u total=%llu sges=%u rkey=0x%x remote_addr=0x%llx rnr_naks=%lld "
		  "signalled=%u",
		  __entry->proc, __entry->dev, __entry->qpn, __entry->reason, __entry->wr_id,
		  __entry->opcode, __entry->status, __entry->vendor_err, __entry->posted,
		  __entry->pending_until, __entry->lkey, __entry->addr, __entry->length,
		  __entry->total, __entry->sges, __entry->rkey, __entry->remote_addr,
		  __entry->rnr_naks, __entry->signalled)
);

TRACE_EVENT(verbs_refill,
	TP_PROTO(const struct queue *queue, u64 empty_since),
	TP_ARGS(queue, empty_since),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, queue->device->name)
		__field(u32, qpn)
		__field(u64, srq)
		__field(u64, empty_since)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->qpn = queue->qpn;
		__entry->srq = queue->srq;
		__entry->empty_since = empty_since;
	),
	TP_printk("proc=%d dev=%s qpn=0x%x srq=0x%llx empty_since=%llu",
		  __entry->proc, __get_str(dev), __entry->qpn, __entry->srq,
		  __entry->empty_since)
);

TRACE_EVENT(verbs_receives,
	TP_PROTO(const struct queue *queue),
	TP_ARGS(queue),
	TP_STRUCT__entry(
		__field(int, proc)
		__string(dev, queue->device->name)
		__field(u32, qpn)
		__field(u64, srq)
		__field(u64, posted)
		__field(u64, completed)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__assign_str(dev);
		__entry->qpn = queue->qpn;
		__entry->srq = queue->srq;
		__entry->posted = queue->tail;
		__entry->completed = queue->completed;
	),
	TP_printk("proc=%d dev=%s qpn=0x%x srq=0x%llx posted=%llu completed=%llu",
		  __entry->proc, __get_str(dev), __entry->qpn, __entry->srq, __entry->posted,
		  __entry->completed)
);
/* clang-format on */

#endif

#define TRACE_INCLUDE_PATH verbs
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <rdmatrace/define_trace.h>
