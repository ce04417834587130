/* Calls that make an object, or change its size. */
#include <errno.h>
#include <inttypes.h>

#include "model/core/census.h"
#include "model/qp/qp.h"
#include "model/resource/resource.h"
#include "model/validation/checks.h"

/* Takes the census over. Without a cause, it still says who holds the most. */
static bool check_count(const struct inquiry *inquiry, struct census *census, const char *noun,
			uint32_t limit, const char *limit_name)
{
	/* The kernel and other processes have a few. */
	bool is_at_limit = limit && census->count >= limit - limit / 20 && !inquiry->refused->cause;

	if (is_at_limit)
		because(inquiry, limit_name, "Destroy those that are done with, or share them.",
			"the process has %" PRIu64 " %ss, and this device allows %u (its %s)",
			census->count, noun, limit, limit_name);
	if (is_at_limit || inquiry->error == ENOMEM || inquiry->error == EMFILE ||
	    inquiry->error == ENOSPC || inquiry->error == EAGAIN) {
		census_describe(census, noun, &inquiry->refused->more);
		inquiry->refused->is_search = false;
	}
	census_free(census);
	return is_at_limit;
}

static bool check_resources(const struct inquiry *inquiry, enum object_kind kind, uint32_t limit,
			    const char *limit_name)
{
	struct census census = { 0 };

	list_for_each(link, resources_of(inquiry->process)) {
		const struct resource_fact *made =
			&container_of(link, struct resource, in_process)->made;

		if (made->kind == kind && made->device == inquiry->refused->fact.device)
			census_add(&census, made->stack, 0);
	}
	return check_count(inquiry, &census, resource_noun(kind), limit, limit_name);
}

#define CHECK_RESOURCES(inquiry, kind, limit) \
	check_resources(inquiry, kind, (inquiry)->limits.limit, #limit)

static bool check_qps(const struct inquiry *inquiry)
{
	struct census census = { 0 };

	list_for_each(link, qps_of(inquiry->process)) {
		const struct object *qp = &container_of(link, struct qp, in_process)->life.object;

		if (qp->device == inquiry->refused->fact.device)
			census_add(&census, qp->created_at, 0);
	}
	return check_count(inquiry, &census, "QP", inquiry->limits.max_qp, "max_qp");
}

static bool check_cqs_given(const struct inquiry *inquiry)
{
	const char *missing = argument_is(inquiry, "send_cq", "0x0")   ? "send_cq"
			      : argument_is(inquiry, "recv_cq", "0x0") ? "recv_cq"
								       : NULL;

	return missing &&
	       (argument_is(inquiry, "qp_type", "RC") || argument_is(inquiry, "qp_type", "UC") ||
		argument_is(inquiry, "qp_type", "UD")) &&
	       because(inquiry, "no-cq", "Give both CQs. They may be the same one.",
		       "%s is NULL, and a QP needs both", missing);
}

/* No attribute gives this limit. Every device that has inline data at all allows `SURELY`. */
static bool check_inline(const struct inquiry *inquiry)
{
	enum { SOFT_ROCE_ALLOWS = 512, NONE_ALLOWS = 2048, SURELY = 32 };
	const char *device = inquiry->refused->fact.device;
	const char *advice = "Ask for less, and take what is granted from cap.max_inline_data. "
			     "Libraries find the limit by trying.";
	uint64_t wanted = argument(inquiry, "max_inline_data");

	if (inquiry->error != EINVAL || !inquiry->limits.max_qp_wr)
		return false;
	if (!strncmp(device, "rxe", strlen("rxe")))
		return wanted > SOFT_ROCE_ALLOWS &&
		       because(inquiry, "max_inline_data", advice,
			       "max_inline_data is %" PRIu64 ", and Soft-RoCE allows %d", wanted,
			       SOFT_ROCE_ALLOWS);
	if (wanted > NONE_ALLOWS)
		return because(inquiry, "max_inline_data", advice,
			       "max_inline_data is %" PRIu64
			       ", which is more than devices allow; no "
			       "attribute gives the limit",
			       wanted);
	if (wanted > SURELY)
		buf_adds(&inquiry->refused->more,
			 " Each size is within its limit, but for max_inline_data, whose limit no "
			 "attribute gives. That also lowers the longest send queue.");
	return false;
}

bool check_create_qp(const struct inquiry *inquiry)
{
	bool has_own_receives = !argument(inquiry, "srq");

	if (argument_is(inquiry, "qp_type", "UNKNOWN"))
		return because(inquiry, "qp_type", "Set it to IBV_QPT_RC, IBV_QPT_UD or the like.",
			       "qp_type is none of enum ibv_qp_type");
	if (inquiry->error == EPERM && argument_is(inquiry, "qp_type", "RAW_PACKET"))
		return because(inquiry, "permission", "Give the process that capability.",
			       "a QP of type IBV_QPT_RAW_PACKET needs CAP_NET_RAW");
	return check_cqs_given(inquiry) || IS_OVER(inquiry, "max_send_wr", max_qp_wr) ||
	       IS_OVER(inquiry, "max_send_sge", max_sge) ||
	       (has_own_receives && (IS_OVER(inquiry, "max_recv_wr", max_qp_wr) ||
				     IS_OVER(inquiry, "max_recv_sge", max_sge))) ||
	       check_inline(inquiry) || check_qps(inquiry);
}

static bool is_not_positive(const struct inquiry *inquiry, const char *name)
{
	int64_t value = (int64_t)argument(inquiry, name);

	return has_argument(inquiry, name) && value <= 0 &&
	       because(inquiry, name, "Ask for one entry or more.",
		       "%s is %" PRId64 ", and must be at least 1", name, value);
}

bool check_resize_cq(const struct inquiry *inquiry)
{
	return is_not_positive(inquiry, "cqe") || IS_OVER(inquiry, "cqe", max_cqe);
}

bool check_create_cq(const struct inquiry *inquiry)
{
	uint64_t vector = argument(inquiry, "comp_vector");
	uint32_t vectors = inquiry->limits.comp_vectors;

	return check_resize_cq(inquiry) ||
	       (vectors && vector >= vectors &&
		because(inquiry, "comp_vector", "Take it modulo the context's num_comp_vectors.",
			"comp_vector is %" PRId64
			", and this device has %u (its num_comp_vectors), "
			"numbered from 0",
			(int64_t)vector, vectors)) ||
	       CHECK_RESOURCES(inquiry, OBJECT_CQ, max_cq);
}

bool check_create_srq(const struct inquiry *inquiry)
{
	return is_not_positive(inquiry, "max_wr") || IS_OVER(inquiry, "max_wr", max_srq_wr) ||
	       IS_OVER(inquiry, "max_sge", max_srq_sge) ||
	       CHECK_RESOURCES(inquiry, OBJECT_SRQ, max_srq);
}

bool check_modify_srq(const struct inquiry *inquiry)
{
	enum { SETS_SIZE = 1 };
	const struct refused_fact *fact = &inquiry->refused->fact;
	const struct resource *srq = resource_find(inquiry->origin, fact->process, fact->object);
	uint64_t limit = argument(inquiry, "srq_limit");

	if (argument(inquiry, "srq_attr_mask") & SETS_SIZE)
		return is_not_positive(inquiry, "max_wr") || IS_OVER(inquiry, "max_wr", max_srq_wr);
	return srq && limit >= srq->made.size &&
	       because(inquiry, "srq_limit", "Set the low-water mark below the SRQ's size.",
		       "srq_limit is %" PRIu64 ", and the SRQ holds %u (its max_wr)", limit,
		       srq->made.size);
}

bool check_create_ah(const struct inquiry *inquiry)
{
	return check_port_number(inquiry, "port_num") || check_path(inquiry) ||
	       CHECK_RESOURCES(inquiry, OBJECT_AH, max_ah);
}

bool check_alloc_pd(const struct inquiry *inquiry)
{
	return CHECK_RESOURCES(inquiry, OBJECT_PD, max_pd);
}

bool check_alloc_mw(const struct inquiry *inquiry)
{
	uint64_t type = argument(inquiry, "type");

	if (type != 1 && type != 2)
		return because(inquiry, "type", "Give IBV_MW_TYPE_1 or IBV_MW_TYPE_2.",
			       "type is %" PRIu64 ", and windows are of type 1 or 2", type);
	return CHECK_RESOURCES(inquiry, OBJECT_WINDOW, max_mw);
}

bool check_create_channel(const struct inquiry *inquiry)
{
	return check_resources(inquiry, OBJECT_CHANNEL, 0, NULL);
}

bool check_multicast(const struct inquiry *inquiry)
{
	struct span type = argument_text(inquiry, "qp_type"), gid = argument_text(inquiry, "gid");
	bool attaches = strstr(inquiry->refused->fact.call, "attach");

	if (span_is(type, "RC") || span_is(type, "UC"))
		return because(
			inquiry, "qp_type", "Use a QP of type IBV_QPT_UD.",
			"the QP is of type IBV_QPT_%.*s, and only IBV_QPT_UD can join a group",
			(int)type.length, type.text);
	if (!attaches)
		return argument_is(inquiry, "groups", "0") &&
		       because(inquiry, "not-attached", "Detach once for each attach.",
			       "the QP is attached to no group");
	return gid.length && strncmp(gid.text, "ff", 2) != 0 && !gid_is_ipv4(gid.text) &&
	       because(inquiry, "gid", "Take the group's GID from rdma_join_multicast's event.",
		       "gid is %.*s, and that of a group begins with ff", (int)gid.length,
		       gid.text);
}
