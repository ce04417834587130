/* SPDX-License-Identifier: GPL-2.0 */
/* The names, fields and text of the hns driver's two events, filled from a step's numbers. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hns_roce

#if !defined(LAB_HNS_STANDIN_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define LAB_HNS_STANDIN_TRACE_H

#include <linux/string_helpers.h>
#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(hns_mr,
	TP_PROTO(const u64 *n),
	TP_ARGS(n),
	TP_STRUCT__entry(
		__field(u64, iova) __field(u64, size) __field(u32, key) __field(u32, pd)
		__field(u32, pbl_hop_num) __field(u32, npages) __field(int, type) __field(int, enabled)),
	TP_fast_assign(
		__entry->iova = n[0]; __entry->size = n[1]; __entry->key = n[2]; __entry->pd = n[3];
		__entry->pbl_hop_num = n[4]; __entry->npages = n[5]; __entry->type = n[6];
		__entry->enabled = 0;),
	TP_printk("iova:0x%llx, size:%llu, key:%u, pd:%u, pbl_hop:%u, npages:%u, type:%d, status:%d",
		__entry->iova, __entry->size, __entry->key, __entry->pd, __entry->pbl_hop_num,
		__entry->npages, __entry->type, __entry->enabled));

TRACE_EVENT(hns_buf_attr,
	TP_PROTO(const u64 *n),
	TP_ARGS(n),
	TP_STRUCT__entry(
		__field(unsigned int, region_count)
		__field(unsigned int, region0_size) __field(int, region0_hopnum)
		__field(unsigned int, region1_size) __field(int, region1_hopnum)
		__field(unsigned int, region2_size) __field(int, region2_hopnum)
		__field(unsigned int, page_shift) __field(bool, mtt_only)),
	TP_fast_assign(
		__entry->region_count = n[0]; __entry->page_shift = n[1]; __entry->mtt_only = n[2];
		__entry->region0_size = n[3]; __entry->region0_hopnum = n[4];
		__entry->region1_size = n[5]; __entry->region1_hopnum = n[6];
		__entry->region2_size = n[7]; __entry->region2_hopnum = n[8];),
	TP_printk("rg cnt:%u, pg_sft:0x%x, mtt_only:%s, rg 0 (sz:%u, hop:%u), rg 1 (sz:%u, hop:%u), rg 2 (sz:%u, hop:%u)\n",
		__entry->region_count, __entry->page_shift, str_yes_no(__entry->mtt_only),
		__entry->region0_size, __entry->region0_hopnum, __entry->region1_size,
		__entry->region1_hopnum, __entry->region2_size, __entry->region2_hopnum));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE hns_standin_trace
/* clang-format on */
#include <trace/define_trace.h>
