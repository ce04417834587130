/* The exported calls of libibverbs that make no object of ours. Only their refusals are recorded.
 */
#include "verbs/address.h"
#include "verbs/call.h"
#include "verbs/qp.h"

/* A host with no device gives an empty list, which is recorded as a refusal with no errno. */
struct ibv_device **hook_ibv_get_device_list(int *count)
{
	struct call call = call_begin("ibv_get_device_list", NULL, NULL);
	struct ibv_device **list = CALL_OR_NULL(ibv_get_device_list, count);

	if (!list || list[0])
		return call_made(&call, list, NO_ARGUMENTS);
	if (call_is_news(&call, ENODEV))
		call_record(&call, 0, 0, NO_ARGUMENTS);
	return list;
}

int hook_ibv_fork_init(void)
{
	struct call call = call_begin("ibv_fork_init", NULL, NULL);

	return call_returned(&call, REAL(ibv_fork_init) ? REAL(ibv_fork_init)() : ENOSYS,
			     NO_ARGUMENTS);
}

int hook_ibv_query_device(struct ibv_context *verbs, struct ibv_device_attr *attr)
{
	struct call call = call_begin("ibv_query_device", verbs, NULL);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_device, verbs, attr), NO_ARGUMENTS);
}

int hook_ibv_query_port(struct ibv_context *verbs, uint8_t port, struct ibv_port_attr *attr)
{
	struct call call = call_begin("ibv_query_port", verbs, NULL);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_port, verbs, port, attr), "port_num=%u",
			     port);
}

int hook_ibv_query_gid(struct ibv_context *verbs, uint8_t port, int index, union ibv_gid *gid)
{
	struct call call = call_begin("ibv_query_gid", verbs, NULL);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_gid, verbs, port, index, gid),
			     "port_num=%u,gid_index=%d", port, index);
}

int hook__ibv_query_gid_ex(struct ibv_context *verbs, uint32_t port, uint32_t index, void *entry,
			   uint32_t flags, size_t size)
{
	struct call call = call_begin("ibv_query_gid_ex", verbs, NULL);

	return call_returned(
		&call, CALL_OR_ERROR(_ibv_query_gid_ex, verbs, port, index, entry, flags, size),
		"port_num=%u,gid_index=%u,flags=0x%x", port, index, flags);
}

ssize_t hook__ibv_query_gid_table(struct ibv_context *verbs, struct gid_entry *entries, size_t room,
				  uint32_t flags, size_t size)
{
	struct call call = call_begin("ibv_query_gid_table", verbs, NULL);
	ssize_t count = REAL(_ibv_query_gid_table)
				? REAL(_ibv_query_gid_table)(verbs, entries, room, flags, size)
				: -EOPNOTSUPP;

	call_returned(&call, count < 0 ? (int)-count : 0, "max_entries=%zu,flags=0x%x", room,
		      flags);
	return count;
}

int hook_ibv_query_pkey(struct ibv_context *verbs, uint8_t port, int index, __be16 *pkey)
{
	struct call call = call_begin("ibv_query_pkey", verbs, NULL);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_pkey, verbs, port, index, pkey),
			     "port_num=%u,pkey_index=%d", port, index);
}

int hook_ibv_get_pkey_index(struct ibv_context *verbs, uint8_t port, __be16 pkey)
{
	struct call call = call_begin("ibv_get_pkey_index", verbs, NULL);
	int index = REAL(ibv_get_pkey_index) ? REAL(ibv_get_pkey_index)(verbs, port, pkey) : -1;

	call_returned(&call, index < 0 ? index : 0, "port_num=%u,pkey=0x%x", port, ntohs(pkey));
	return index;
}

int hook_ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		      struct ibv_qp_init_attr *made_with)
{
	struct call call = call_begin_on_qp("ibv_query_qp", qp);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_qp, qp, attr, mask, made_with),
			     "attr_mask=0x%x", (unsigned)mask);
}

int hook_ibv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct call call = call_begin("ibv_query_srq", srq->context, srq);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_srq, srq, attr), NO_ARGUMENTS);
}

int hook_ibv_query_ece(struct ibv_qp *qp, void *ece)
{
	struct call call = call_begin_on_qp("ibv_query_ece", qp);

	return call_returned(&call, CALL_OR_ERROR(ibv_query_ece, qp, ece), NO_ARGUMENTS);
}

int hook_ibv_set_ece(struct ibv_qp *qp, void *ece)
{
	struct call call = call_begin_on_qp("ibv_set_ece", qp);

	return call_returned(&call, CALL_OR_ERROR(ibv_set_ece, qp, ece), NO_ARGUMENTS);
}

static int membership_changed(const struct call *call, int result, const struct ibv_qp *verbs,
			      const union ibv_gid *gid, uint16_t lid, int change)
{
	struct qp *qp = qp_of(verbs);

	if (qp && result == 0)
		qp->groups += change;
	if (call_is_news(call, error_of(result)))
		call_record(call, error_of(result), 0, "gid=%s,lid=0x%x qp_type=%s,groups=%d",
			    gid ? gid_text(gid).text : "-", lid, qp_type_name(verbs->qp_type),
			    qp ? qp->groups : -1);
	return result;
}

int hook_ibv_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	struct call call = call_begin_on_qp("ibv_attach_mcast", qp);

	return membership_changed(&call, CALL_OR_ERROR(ibv_attach_mcast, qp, gid, lid), qp, gid,
				  lid, 1);
}

int hook_ibv_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	struct call call = call_begin_on_qp("ibv_detach_mcast", qp);

	return membership_changed(&call, CALL_OR_ERROR(ibv_detach_mcast, qp, gid, lid), qp, gid,
				  lid, -1);
}

struct ibv_mr *hook_ibv_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	struct call call = call_begin("ibv_import_mr", pd->context, pd);

	return call_made(&call, CALL_OR_NULL(ibv_import_mr, pd, handle), "mr_handle=%u", handle);
}

struct ibv_dm *hook_ibv_import_dm(struct ibv_context *verbs, uint32_t handle)
{
	struct call call = call_begin("ibv_import_dm", verbs, NULL);

	return call_made(&call, CALL_OR_NULL(ibv_import_dm, verbs, handle), "dm_handle=%u", handle);
}
