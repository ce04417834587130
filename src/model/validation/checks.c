/* Which check is for which call, and the causes that any call can have. */
#include "model/validation/checks.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"

const char CAUSE_STATE[] = "state", CAUSE_UNSUPPORTED[] = "unsupported";

bool because(const struct inquiry *inquiry, const char *cause, const char *advice,
	     const char *format, ...)
{
	va_list arguments;

	inquiry->refused->cause = cause;
	inquiry->refused->advice = advice;
	va_start(arguments, format);
	buf_addv(&inquiry->refused->reason, format, arguments);
	va_end(arguments);
	return true;
}

static struct span find_in(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = list; at; at = strchr(at, ','), at += at != NULL)
		if (!strncmp(at, name, length) && at[length] == '=')
			return (struct span){ at + length + 1, strcspn(at + length + 1, ",") };
	return span_of("");
}

struct span argument_text(const struct inquiry *inquiry, const char *name)
{
	struct span found = find_in(inquiry->refused->fact.arguments, name);

	return found.length ? found : find_in(inquiry->refused->fact.known, name);
}

uint64_t argument(const struct inquiry *inquiry, const char *name)
{
	return strtoull(argument_text(inquiry, name).text, NULL, 0);
}

void arguments_describe(struct buf *out, const char *start, const char *list)
{
	if (!strchr(list, '='))
		return;
	buf_adds(out, start);
	for (; *list; list++)
		*list == ',' ? buf_adds(out, ", ") : buf_addc(out, *list == '=' ? ' ' : *list);
	buf_addc(out, '.');
}

bool is_over(const struct inquiry *inquiry, const char *name, uint32_t limit,
	     const char *limit_name)
{
	uint64_t value = argument(inquiry, name);

	return limit && value > limit &&
	       because(inquiry, name,
		       "Ask ibv_query_device for the limit, and stay within it. `ibv_devinfo -v` "
		       "shows them all.",
		       "%s is %" PRId64 ", and this device allows %u (its %s)", name,
		       (int64_t)value, limit, limit_name);
}

static bool check_device_list(const struct inquiry *inquiry)
{
	const char *advice = "'rdmatrace doctor' says what is missing. In a container, pass "
			     "/dev/infiniband in, and install the device's provider.";

	if (inquiry->error == ENOSYS)
		return because(inquiry, "no-uverbs", advice,
			       "the kernel offers no verbs, as when ib_uverbs is not loaded");
	return !inquiry->error &&
	       because(inquiry, "no-device", advice, "it found no RDMA device that it can use");
}

static bool check_open(const struct inquiry *inquiry)
{
	const char *advice = "Look at the files in /dev/infiniband, and at the container's rules "
			     "for devices. 'rdmatrace doctor' checks them.";

	if (inquiry->error == EACCES || inquiry->error == EPERM)
		return because(inquiry, "permission", advice,
			       "the process may not open the device's file in /dev/infiniband");
	return inquiry->error == ENOENT &&
	       because(inquiry, "no-file", advice, "the device has no file in /dev/infiniband");
}

static bool check_fork_init(const struct inquiry *inquiry)
{
	return inquiry->error == EINVAL &&
	       because(inquiry, "too-late",
		       "Call it before the first registration, or set RDMAV_FORK_SAFE=1.",
		       "memory had been registered already");
}

static const struct {
	const char *name; /* the start of it */
	enum call_kind kind;
	bool (*check)(const struct inquiry *inquiry); /* may be NULL */
} calls[] = {
	{ "ibv_get_device_list", CALL_ASKS, check_device_list },
	{ "ibv_open_device", CALL_MAKES, check_open },
	{ "ibv_fork_init", CALL_ASKS, check_fork_init },
	{ "ibv_query_", CALL_ASKS, check_port_query },
	{ "ibv_get_", CALL_ASKS, check_port_query },
	{ "ibv_set_ece", CALL_ASKS, NULL },
	{ "ibv_advise_mr", CALL_ASKS, NULL },
	{ "ibv_alloc_pd", CALL_MAKES, check_alloc_pd },
	{ "ibv_alloc_mw", CALL_MAKES, check_alloc_mw },
	{ "ibv_create_qp", CALL_MAKES, check_create_qp },
	{ "mlx5dv_create_qp", CALL_MAKES, check_create_qp },
	{ "efadv_create_qp", CALL_MAKES, check_create_qp },
	{ "efadv_create_driver_qp", CALL_MAKES, check_create_qp },
	{ "ibv_create_cq", CALL_MAKES, check_create_cq },
	{ "mlx5dv_create_cq", CALL_MAKES, check_create_cq },
	{ "efadv_create_cq", CALL_MAKES, check_create_cq },
	{ "ibv_create_srq", CALL_MAKES, check_create_srq },
	{ "ibv_create_ah", CALL_MAKES, check_create_ah },
	{ "ibv_create_comp_channel", CALL_MAKES, check_create_channel },
	{ "ibv_resize_cq", CALL_CHANGES, check_resize_cq },
	{ "ibv_modify_srq", CALL_CHANGES, check_modify_srq },
	{ "ibv_modify_qp_rate_limit", CALL_CHANGES, NULL },
	{ "ibv_modify_qp", CALL_CHANGES, check_modify_qp },
	{ "ibv_attach_mcast", CALL_CHANGES, check_multicast },
	{ "ibv_detach_mcast", CALL_CHANGES, check_multicast },
	{ "ibv_post_", CALL_CHANGES, check_post },
	{ "ibv_wr_complete", CALL_CHANGES, check_post },
	{ "ibv_bind_mw", CALL_CHANGES, check_post },
	{ "ibv_destroy_qp", CALL_CHANGES, check_destroy_qp },
	{ "ibv_dereg_mr", CALL_CHANGES, check_dereg_mr },
	{ "ibv_destroy_", CALL_CHANGES, check_destroy },
	{ "ibv_dealloc_", CALL_CHANGES, check_destroy },
	{ "mlx5dv_devx_general_cmd", CALL_ASKS, check_command },
	{ "mlx5dv_devx_obj_create", CALL_MAKES, check_command },
	{ "mlx5dv_devx_obj_modify", CALL_CHANGES, check_command },
	{ "mlx5dv_devx_qp_modify", CALL_CHANGES, check_command },
	{ "mlx5dv_devx_obj_destroy", CALL_CHANGES, NULL },
	{ "mlx5dv_devx_umem_reg", CALL_MAKES, check_umem },
	{ "mlx5dv_devx_umem_dereg", CALL_CHANGES, NULL },
	{ "rdma_get_devices", CALL_ASKS, check_cm_start },
	{ "rdma_get", CALL_ASKS, NULL },
	{ "rdma_set_", CALL_ASKS, NULL },
	{ "rdma_create_event_channel", CALL_MAKES, check_cm_start },
	{ "rdma_create_id", CALL_MAKES, check_cm_start },
	{ "rdma_create_qp", CALL_MAKES, check_cm_create },
	{ "rdma_create_srq", CALL_MAKES, check_cm_create },
	{ "rdma_bind_addr", CALL_MAKES, check_bind },
	{ "rdma_listen", CALL_MAKES, check_bind },
	{ "rdma_resolve_addr", CALL_MAKES, check_resolve_address },
	{ "rdma_create_ep", CALL_MAKES, check_resolve_address },
	{ "rdma_resolve_route", CALL_MAKES, check_resolve_route },
	{ "rdma_connect", CALL_CHANGES, check_connect },
	{ "rdma_accept", CALL_CHANGES, check_accept },
	{ "rdma_disconnect", CALL_TIDIES, NULL },
	{ "rdma_notify", CALL_TIDIES, NULL },
	{ "", CALL_MAKES, NULL },
};

static bool is_unsupported(int32_t error)
{
	return error == EOPNOTSUPP || error == EPROTONOSUPPORT || error == ENOSYS;
}

static void explain_unsupported(const struct inquiry *inquiry)
{
	struct span type = argument_text(inquiry, "qp_type");

	inquiry->refused->is_question = true;
	because(inquiry, CAUSE_UNSUPPORTED,
		"Use a device that has the feature, or do without it. `ibv_devinfo -v` lists what "
		"this one has.",
		"the device or its driver does not support that");
	if (type.length)
		buf_addf(&inquiry->refused->reason, " for a QP of type IBV_QPT_%.*s",
			 (int)type.length, type.text);
	arguments_describe(&inquiry->refused->more, " Its arguments were ",
			   inquiry->refused->fact.arguments);
}

void checks_run(struct origin *origin, struct process *process, struct refused *refused)
{
	const struct device *device = device_find(origin, refused->fact.device);
	const struct inquiry inquiry = { origin,
					 process,
					 refused,
					 device,
					 device ? device->limits : (struct limits){ 0 },
					 refused->fact.error };
	size_t at = 0;

	while (strncmp(refused->fact.call, calls[at].name, strlen(calls[at].name)) != 0)
		at++;
	refused->kind = calls[at].kind;
	refused->is_post = calls[at].check == check_post;
	if (is_unsupported(inquiry.error) && calls[at].check != check_device_list)
		explain_unsupported(&inquiry);
	else if (inquiry.error == EMFILE)
		because(&inquiry, "descriptors",
			"Close what is no longer needed, or raise the limit with `ulimit -n`.",
			"the process has no file descriptor left");
	if (calls[at].check && (!refused->cause || inquiry.error == EMFILE))
		calls[at].check(&inquiry);
}
