#include "capture/kernel/netlink.h"

#ifdef HAVE_LIBMNL
#include <errno.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <sys/time.h>

enum { REPLY_SIZE = 1 << 16, PATIENCE_S = 5 };

/* NULL where one is missing. */
struct attributes {
	const struct nlattr *of[RDMA_NLDEV_ATTR_MAX];
};

struct walk {
	enum netlink_kind kind;
	netlink_visitor *visit;
	void *context;
};

static const struct {
	unsigned command, table, needed;
} kinds[] = {
	[NETLINK_REGIONS] = { RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR,
			      RDMA_NLDEV_ATTR_RES_MRN },
	[NETLINK_CM_IDS] = { RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID,
			     RDMA_NLDEV_ATTR_RES_STATE },
	[NETLINK_QPS] = { RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP,
			  RDMA_NLDEV_ATTR_RES_LQPN },
};

/* A newer kernel may send types that our headers lack. */
static int keep_attribute(const struct nlattr *attribute, void *attributes)
{
	uint16_t type = mnl_attr_get_type(attribute);

	if (type < RDMA_NLDEV_ATTR_MAX)
		((struct attributes *)attributes)->of[type] = attribute;
	return MNL_CB_OK;
}

static struct attributes attributes_of(const struct nlmsghdr *message)
{
	struct attributes all = { 0 };

	mnl_attr_parse(message, 0, keep_attribute, &all);
	return all;
}

static bool holds(const struct nlattr *attribute, enum mnl_attr_data_type type)
{
	return attribute && !mnl_attr_validate(attribute, type);
}

static uint32_t u32_or_zero(const struct nlattr *attribute)
{
	return holds(attribute, MNL_TYPE_U32) ? mnl_attr_get_u32(attribute) : 0;
}

static uint64_t u64_or_zero(const struct nlattr *attribute)
{
	return holds(attribute, MNL_TYPE_U64) ? mnl_attr_get_u64(attribute) : 0;
}

static const char *text_or_empty(const struct nlattr *attribute)
{
	return holds(attribute, MNL_TYPE_NUL_STRING) ? mnl_attr_get_str(attribute) : "";
}

/* A dump that fails says so in its NLMSG_DONE, which libmnl by itself takes for success. */
static int read_status(const struct nlmsghdr *message, void *context)
{
	const int *status = mnl_nlmsg_get_payload(message);

	(void)context;
	if (mnl_nlmsg_get_payload_len(message) < sizeof(*status) || !*status)
		return MNL_CB_STOP;
	errno = abs(*status);
	return MNL_CB_ERROR;
}

/* Gives 0 or an errno value. */
static int exchange(struct mnl_socket *link, const struct nlmsghdr *request, mnl_cb_t read_reply,
		    void *context)
{
	mnl_cb_t controls[] = { [NLMSG_ERROR] = read_status, [NLMSG_DONE] = read_status };
	struct timeval patience = { .tv_sec = PATIENCE_S };

	setsockopt(mnl_socket_get_fd(link), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (mnl_socket_sendto(link, request, request->nlmsg_len) < 0)
		return errno;

	char *reply = xmalloc(REPLY_SIZE);
	int status = MNL_CB_OK;

	/* The socket serves one request, so there are no sequence numbers to check. */
	while (status == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(link, reply, REPLY_SIZE);

		status = size < 0 ? MNL_CB_ERROR
				  : mnl_cb_run2(reply, (size_t)size, 0, 0, read_reply, context,
						controls, ARRAY_SIZE(controls));
	}

	int failure = status == MNL_CB_ERROR ? errno : 0;

	free(reply);
	return failure;
}

/* Unless it is a dump, `read_reply` must give MNL_CB_STOP. */
static int ask(unsigned command, uint16_t flags, const struct netlink_device *device,
	       mnl_cb_t read_reply, void *context, struct error *error)
{
	_Alignas(struct nlmsghdr) char room[64];
	struct nlmsghdr *request = mnl_nlmsg_put_header(room);

	request->nlmsg_type = (uint16_t)RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	if (device)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);

	struct mnl_socket *link = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
	int failure = link ? exchange(link, request, read_reply, context) : errno;

	if (link)
		mnl_socket_close(link);
	return failure ? error_set(error, "RDMA netlink says: %s", strerror(failure)) : 0;
}

static int read_device(const struct nlmsghdr *message, void *devices)
{
	struct netlink_device *device = vector_push(&((struct netlink_devices *)devices)->list);
	struct attributes all = attributes_of(message);

	device->index = u32_or_zero(all.of[RDMA_NLDEV_ATTR_DEV_INDEX]);
	snprintf(device->name, sizeof(device->name), "%s",
		 text_or_empty(all.of[RDMA_NLDEV_ATTR_DEV_NAME]));
	return MNL_CB_OK;
}

int netlink_list_devices(struct netlink_devices *devices, struct error *error)
{
	return ask(RDMA_NLDEV_CMD_GET, NLM_F_DUMP, NULL, read_device, devices, error);
}

static uint32_t u8_or_zero(const struct nlattr *attribute)
{
	return holds(attribute, MNL_TYPE_U8) ? mnl_attr_get_u8(attribute) : 0;
}

static struct address address_or_none(const struct nlattr *attribute)
{
	if (!attribute)
		return (struct address){ "" };
	return address_of_sockaddr((struct span){ mnl_attr_get_payload(attribute),
						  mnl_attr_get_payload_len(attribute) },
				   false);
}

static int read_object(const struct nlattr *entry, void *context)
{
	const struct walk *walk = context;
	struct attributes all = { 0 };

	mnl_attr_parse_nested(entry, keep_attribute, &all);
	if (!all.of[kinds[walk->kind].needed])
		return MNL_CB_OK;

	struct netlink_object object = {
		.thread = (int32_t)u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_PID]),
		.is_kernels = all.of[RDMA_NLDEV_ATTR_RES_KERN_NAME],
		.id = u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_MRN]),
		.lkey = u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_LKEY]),
		.rkey = u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_RKEY]),
		.length = u64_or_zero(all.of[RDMA_NLDEV_ATTR_RES_MRLEN]),
		.port = u32_or_zero(all.of[RDMA_NLDEV_ATTR_PORT_INDEX]),
		.qpn = u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_LQPN]),
		.peer_qpn = u32_or_zero(all.of[RDMA_NLDEV_ATTR_RES_RQPN]),
		.qp_type = u8_or_zero(all.of[RDMA_NLDEV_ATTR_RES_TYPE]),
		.state = u8_or_zero(all.of[RDMA_NLDEV_ATTR_RES_STATE]),
		.local = address_or_none(all.of[RDMA_NLDEV_ATTR_RES_SRC_ADDR]),
		.peer = address_or_none(all.of[RDMA_NLDEV_ATTR_RES_DST_ADDR]),
	};

	snprintf(object.module, sizeof(object.module), "%s",
		 text_or_empty(all.of[RDMA_NLDEV_ATTR_RES_KERN_NAME]));
	walk->visit(walk->context, &object);
	return MNL_CB_OK;
}

static int read_objects(const struct nlmsghdr *message, void *walk)
{
	const struct nlattr *table =
		attributes_of(message).of[kinds[((struct walk *)walk)->kind].table];

	if (table)
		mnl_attr_parse_nested(table, read_object, walk);
	return MNL_CB_OK;
}

int netlink_visit(const struct netlink_device *device, enum netlink_kind kind,
		  netlink_visitor *visit, void *context, struct error *error)
{
	return ask(kinds[kind].command, NLM_F_DUMP, device, read_objects,
		   &(struct walk){ kind, visit, context }, error);
}

static int read_mode(const struct nlmsghdr *message, void *is_exclusive)
{
	const struct nlattr *is_shared = attributes_of(message).of[RDMA_NLDEV_SYS_ATTR_NETNS_MODE];

	*(bool *)is_exclusive = holds(is_shared, MNL_TYPE_U8) && !mnl_attr_get_u8(is_shared);
	return MNL_CB_STOP;
}

bool netlink_devices_are_exclusive(void)
{
	bool is_exclusive = false;
	struct error ignored;

	ask(RDMA_NLDEV_CMD_SYS_GET, 0, NULL, read_mode, &is_exclusive, &ignored);
	return is_exclusive;
}

#else

int netlink_list_devices(struct netlink_devices *devices, struct error *error)
{
	(void)devices;
	return error_set(error, "this rdmatrace was built without libmnl, which asks RDMA netlink");
}

int netlink_visit(const struct netlink_device *device, enum netlink_kind kind,
		  netlink_visitor *visit, void *context, struct error *error)
{
	(void)device, (void)kind, (void)visit, (void)context;
	return netlink_list_devices(NULL, error);
}

bool netlink_devices_are_exclusive(void)
{
	return false;
}
#endif
