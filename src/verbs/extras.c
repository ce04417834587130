#include "verbs/extras.h"

#include "verbs/call.h"

/*
 * X(member, public name, how it ends, result, its context, (parameters), (arguments), text...).
 * A provider that lacks the function reads no argument, so neither does the text where one is NULL.
 */
/* clang-format off */
#define EXTRAS(X) \
	X(query_port, "ibv_query_port", returned, int, verbs, \
	  (struct ibv_context *verbs, uint8_t port, struct ibv_port_attr *attr, size_t size), \
	  (verbs, port, attr, size), "port_num=%u", port) \
	X(query_device_ex, "ibv_query_device_ex", returned, int, verbs, \
	  (struct ibv_context *verbs, const struct ibv_query_device_ex_input *input, \
	   struct ibv_device_attr_ex *attr, size_t size), (verbs, input, attr, size), NO_ARGUMENTS) \
	X(query_rt_values, "ibv_query_rt_values_ex", returned, int, verbs, \
	  (struct ibv_context *verbs, struct ibv_values_ex *values), (verbs, values), NO_ARGUMENTS) \
	X(advise_mr, "ibv_advise_mr", returned, int, pd->context, \
	  (struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags, \
	   struct ibv_sge *list, uint32_t count), (pd, advice, flags, list, count), \
	  "advice=%u,flags=0x%x,num_sge=%u", advice, flags, count) \
	X(alloc_dm, "ibv_alloc_dm", made, struct ibv_dm *, verbs, \
	  (struct ibv_context *verbs, struct ibv_alloc_dm_attr *attr), (verbs, attr), \
	  "length=%zu", attr ? attr->length : 0) \
	X(free_dm, "ibv_free_dm", returned, int, dm->context, (struct ibv_dm *dm), (dm), NO_ARGUMENTS) \
	X(alloc_td, "ibv_alloc_td", made, struct ibv_td *, verbs, \
	  (struct ibv_context *verbs, struct ibv_td_init_attr *attr), (verbs, attr), NO_ARGUMENTS) \
	X(dealloc_td, "ibv_dealloc_td", returned, int, td->context, (struct ibv_td *td), (td), \
	  NO_ARGUMENTS) \
	X(modify_cq, "ibv_modify_cq", returned, int, cq->context, \
	  (struct ibv_cq *cq, struct ibv_modify_cq_attr *attr), (cq, attr), \
	  "attr_mask=0x%x", attr ? attr->attr_mask : 0) \
	X(modify_qp_rate_limit, "ibv_modify_qp_rate_limit", returned, int, qp->context, \
	  (struct ibv_qp *qp, struct ibv_qp_rate_limit_attr *attr), (qp, attr), \
	  "rate_limit=%u", attr ? attr->rate_limit : 0) \
	X(open_qp, "ibv_open_qp", made, struct ibv_qp *, verbs, \
	  (struct ibv_context *verbs, struct ibv_qp_open_attr *attr), (verbs, attr), \
	  "qp_num=0x%x", attr ? attr->qp_num : 0) \
	X(open_xrcd, "ibv_open_xrcd", made, struct ibv_xrcd *, verbs, \
	  (struct ibv_context *verbs, struct ibv_xrcd_init_attr *attr), (verbs, attr), NO_ARGUMENTS) \
	X(close_xrcd, "ibv_close_xrcd", returned, int, xrcd->context, (struct ibv_xrcd *xrcd), \
	  (xrcd), NO_ARGUMENTS) \
	X(get_srq_num, "ibv_get_srq_num", returned, int, srq->context, \
	  (struct ibv_srq *srq, uint32_t *number), (srq, number), NO_ARGUMENTS) \
	X(post_srq_ops, "ibv_post_srq_ops", returned, int, srq->context, \
	  (struct ibv_srq *srq, struct ibv_ops_wr *list, struct ibv_ops_wr **bad), (srq, list, bad), \
	  NO_ARGUMENTS) \
	X(create_wq, "ibv_create_wq", made, struct ibv_wq *, verbs, \
	  (struct ibv_context *verbs, struct ibv_wq_init_attr *attr), (verbs, attr), \
	  "max_wr=%u,max_sge=%u", attr ? attr->max_wr : 0, attr ? attr->max_sge : 0) \
	X(modify_wq, "ibv_modify_wq", returned, int, wq->context, \
	  (struct ibv_wq *wq, struct ibv_wq_attr *attr), (wq, attr), \
	  "attr_mask=0x%x", attr ? attr->attr_mask : 0) \
	X(destroy_wq, "ibv_destroy_wq", returned, int, wq->context, (struct ibv_wq *wq), (wq), \
	  NO_ARGUMENTS) \
	X(create_rwq_ind_table, "ibv_create_rwq_ind_table", made, struct ibv_rwq_ind_table *, verbs, \
	  (struct ibv_context *verbs, struct ibv_rwq_ind_table_init_attr *attr), (verbs, attr), \
	  "log_ind_tbl_size=%u", attr ? attr->log_ind_tbl_size : 0) \
	X(destroy_rwq_ind_table, "ibv_destroy_rwq_ind_table", returned, int, table->context, \
	  (struct ibv_rwq_ind_table *table), (table), NO_ARGUMENTS) \
	X(ibv_create_flow, "ibv_create_flow", made, struct ibv_flow *, qp->context, \
	  (struct ibv_qp *qp, struct ibv_flow_attr *attr), (qp, attr), \
	  "type=%u,port_num=%u", attr ? attr->type : 0, attr ? attr->port : 0) \
	X(ibv_destroy_flow, "ibv_destroy_flow", returned, int, flow->context, \
	  (struct ibv_flow *flow), (flow), NO_ARGUMENTS) \
	X(create_flow_action_esp, "ibv_create_flow_action_esp", made, struct ibv_flow_action *, verbs, \
	  (struct ibv_context *verbs, struct ibv_flow_action_esp_attr *attr), (verbs, attr), \
	  NO_ARGUMENTS) \
	X(modify_flow_action_esp, "ibv_modify_flow_action_esp", returned, int, action->context, \
	  (struct ibv_flow_action *action, struct ibv_flow_action_esp_attr *attr), (action, attr), \
	  NO_ARGUMENTS) \
	X(destroy_flow_action, "ibv_destroy_flow_action", returned, int, action->context, \
	  (struct ibv_flow_action *action), (action), NO_ARGUMENTS) \
	X(create_counters, "ibv_create_counters", made, struct ibv_counters *, verbs, \
	  (struct ibv_context *verbs, struct ibv_counters_init_attr *attr), (verbs, attr), \
	  NO_ARGUMENTS) \
	X(destroy_counters, "ibv_destroy_counters", returned, int, counters->context, \
	  (struct ibv_counters *counters), (counters), NO_ARGUMENTS) \
	X(attach_counters_point_flow, "ibv_attach_counters_point_flow", returned, int, \
	  counters->context, (struct ibv_counters *counters, struct ibv_counter_attach_attr *attr, \
	   struct ibv_flow *flow), (counters, attr, flow), NO_ARGUMENTS) \
	X(read_counters, "ibv_read_counters", returned, int, counters->context, \
	  (struct ibv_counters *counters, uint64_t *values, uint32_t count, uint32_t flags), \
	  (counters, values, count, flags), "ncounters=%u,flags=0x%x", count, flags)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): these bring their own */
#define DEFINE(member, name, ending, result, owner, parameters, arguments, ...)           \
	static result traced_##member parameters                                          \
	{                                                                                 \
		struct call call = call_begin(name, owner, NULL);                         \
		return call_##ending(&call, context_of(owner)->extended.member arguments, \
				     __VA_ARGS__);                                        \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

EXTRAS(DEFINE)

#define PATCH_EXTRA(member, ...) PATCH_EXTENDED(verbs, context, member);

void patch_extras(struct ibv_context *verbs, struct context *context)
{
	EXTRAS(PATCH_EXTRA)
}
