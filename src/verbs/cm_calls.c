/* The calls of librdmacm of which only the refusals are recorded. */
#include <netdb.h>
#include <stdlib.h>

#include "schema/enums.h"
#include "verbs/address.h"
#include "verbs/call.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these bring their own */
#define ON_ID(name, parameters, arguments, ...)                                  \
	int hook_##name parameters                                               \
	{                                                                        \
		struct call call = call_begin(#name, id ? id->verbs : NULL, id); \
		return call_returned(&call, REAL(name) arguments, __VA_ARGS__);  \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
ON_ID(rdma_create_qp, (struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *attr),
      (id, pd, attr), "- has_qp=%d,pd_is_foreign=%d", id && id->qp,
      id && pd && pd->context != id->verbs)
ON_ID(rdma_create_qp_ex, (struct rdma_cm_id *id, struct ibv_qp_init_attr_ex *attr), (id, attr),
      "- has_qp=%d", id && id->qp)
ON_ID(rdma_create_srq, (struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_srq_init_attr *attr),
      (id, pd, attr), "- pd_is_foreign=%d", id && pd && pd->context != id->verbs)
ON_ID(rdma_create_srq_ex, (struct rdma_cm_id *id, struct ibv_srq_init_attr_ex *attr), (id, attr),
      NO_ARGUMENTS)
ON_ID(rdma_establish, (struct rdma_cm_id *id), (id), NO_ARGUMENTS)
ON_ID(rdma_notify, (struct rdma_cm_id *id, enum ibv_event_type event), (id, event), "event=%u",
      event)
ON_ID(rdma_init_qp_attr, (struct rdma_cm_id *id, struct ibv_qp_attr *attr, int *mask),
      (id, attr, mask), "qp_state=%s", qp_state_name(attr->qp_state))
ON_ID(rdma_set_option, (struct rdma_cm_id *id, int level, int name, void *value, size_t size),
      (id, level, name, value, size), "level=%d,optname=%d,optlen=%zu", level, name, size)
ON_ID(rdma_join_multicast, (struct rdma_cm_id *id, struct sockaddr *group, void *owner),
      (id, group, owner), "addr=%s", socket_text(group).text)
ON_ID(rdma_join_multicast_ex, (struct rdma_cm_id *id, void *attr, void *owner), (id, attr, owner),
      NO_ARGUMENTS)
ON_ID(rdma_leave_multicast, (struct rdma_cm_id *id, struct sockaddr *group), (id, group), "addr=%s",
      socket_text(group).text)
ON_ID(rdma_reject_ece, (struct rdma_cm_id *id, const void *data, uint8_t length),
      (id, data, length), "private_data_len=%u", length)
ON_ID(rdma_set_local_ece, (struct rdma_cm_id *id, void *ece), (id, ece), NO_ARGUMENTS)
ON_ID(rdma_get_remote_ece, (struct rdma_cm_id *id, void *ece), (id, ece), NO_ARGUMENTS)
/* clang-format on */

struct ibv_context **hook_rdma_get_devices(int *count)
{
	struct call call = call_begin("rdma_get_devices", NULL, NULL);

	return call_made(&call, REAL(rdma_get_devices)(count), NO_ARGUMENTS);
}

/* As a value in a list of arguments. */
static struct address_text word_of(const char *text)
{
	struct address_text out = { "-" };

	for (size_t i = 0; text && text[i] && i < sizeof(out.text) - 1; i++)
		out.text[i] = (char)(is_word(text[i]) || strchr(".:-%", text[i]) ? text[i] : '?');
	return out;
}

/* It gives -1 and an errno, or one of getaddrinfo's codes. */
int hook_rdma_getaddrinfo(const char *node, const char *service, const struct rdma_addrinfo *hints,
			  struct rdma_addrinfo **found)
{
	struct call call = call_begin("rdma_getaddrinfo", NULL, NULL);
	int result = REAL(rdma_getaddrinfo)(node, service, hints, found);
	bool has_errno = result == -1 || result == EAI_SYSTEM;

	if (call_is_news(&call, has_errno ? error_of(-1) : abs(result)))
		call_record(&call, has_errno ? error_of(-1) : 0, 0, "node=%s,service=%s result=%d",
			    word_of(node).text, word_of(service).text, result);
	return result;
}
