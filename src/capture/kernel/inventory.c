#include "capture/kernel/inventory.h"

#include <errno.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REPLY_SIZE = 1 << 16, PATIENCE_S = 5, HEADER_SIZE = sizeof(struct nlattr) };

struct device {
	uint32_t index;
	char name[64];
};

struct listed_region {
	const struct device *device;
	uint32_t id, lkey, rkey;
	int32_t process; /* -1 for the kernel, 0 if unknown */
	uint64_t length;
	char owner[32];
};

struct inventory {
	VECTOR(struct device) devices;
	const struct device *device; /* that is being asked */
	VECTOR(struct listed_region) regions;
	int32_t last_thread, last_process;
};

/* Takes the first attribute off a run of them. */
static bool next_attribute(struct span *rest, unsigned *type, struct span *value)
{
	struct nlattr header;

	if (rest->length < HEADER_SIZE)
		return false;
	memcpy(&header, rest->text, HEADER_SIZE);
	if (header.nla_len < HEADER_SIZE || header.nla_len > rest->length)
		return false;

	size_t step = min_u64((header.nla_len + 3U) & ~3U, rest->length);

	*type = header.nla_type & (unsigned)NLA_TYPE_MASK;
	*value = (struct span){ rest->text + HEADER_SIZE, header.nla_len - (size_t)HEADER_SIZE };
	*rest = (struct span){ rest->text + step, rest->length - step };
	return true;
}

/* Empty if it is missing. */
static struct span attribute(struct span all, unsigned wanted)
{
	struct span value;

	for (unsigned type; next_attribute(&all, &type, &value);)
		if (type == wanted)
			return value;
	return span_of("");
}

static uint64_t number(struct span all, unsigned type)
{
	struct span value = attribute(all, type);

	return value.length == 1 || value.length == 4 || value.length == 8
		       ? load_number((const uint8_t *)value.text, (unsigned)value.length, false)
		       : 0;
}

typedef void reply_reader(void *context, struct span attributes);

/* Gives 0 or an errno value. */
static int read_replies(int fd, bool is_dump, reply_reader *read_reply, void *context)
{
	char *reply = xmalloc(REPLY_SIZE);
	int failure = -1;

	while (failure < 0) {
		ssize_t left = recv(fd, reply, REPLY_SIZE, 0);

		if (left <= 0)
			failure = left ? errno : EIO;
		for (struct nlmsghdr *message = (void *)reply;
		     failure < 0 && NLMSG_OK(message, left); message = NLMSG_NEXT(message, left)) {
			struct span body = { NLMSG_DATA(message), NLMSG_PAYLOAD(message, 0) };

			if (message->nlmsg_type == NLMSG_DONE ||
			    message->nlmsg_type == NLMSG_ERROR) {
				failure = body.length < sizeof(int)
						  ? 0
						  : abs(*(int *)NLMSG_DATA(message));
			} else {
				read_reply(context, body);
				failure = is_dump ? -1 : 0;
			}
		}
	}
	free(reply);
	return failure;
}

static int ask(unsigned command, const struct device *device, reply_reader *read_reply,
	       void *context)
{
	bool is_dump = command != RDMA_NLDEV_CMD_SYS_GET;
	struct {
		struct nlmsghdr header;
		struct nlattr attribute;
		uint32_t index;
	} request = {
		{ .nlmsg_len = device ? sizeof(request) : sizeof(request.header),
		  .nlmsg_type = (uint16_t)RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command),
		  .nlmsg_flags = NLM_F_REQUEST | (is_dump ? NLM_F_DUMP : 0) },
		{ HEADER_SIZE + sizeof(request.index), RDMA_NLDEV_ATTR_DEV_INDEX },
		device ? device->index : 0,
	};
	struct timeval patience = { .tv_sec = PATIENCE_S };
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	if (fd < 0)
		return errno;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));

	int failure = send(fd, &request, request.header.nlmsg_len, 0) < 0
			      ? errno
			      : read_replies(fd, is_dump, read_reply, context);

	close(fd);
	return failure;
}

static void read_device(void *context, struct span all)
{
	struct device *device = vector_push(&((struct inventory *)context)->devices);
	struct span name = attribute(all, RDMA_NLDEV_ATTR_DEV_NAME);

	device->index = (uint32_t)number(all, RDMA_NLDEV_ATTR_DEV_INDEX);
	snprintf(device->name, sizeof(device->name), "%.*s", (int)name.length, name.text);
}

/* Netlink names the thread that registered. */
static int32_t owner_of(struct inventory *inventory, struct span entry)
{
	int32_t thread = (int32_t)number(entry, RDMA_NLDEV_ATTR_RES_PID);

	if (thread != inventory->last_thread)
		inventory->last_process = owners_are_visible() ? process_of_thread(thread) : 0;
	inventory->last_thread = thread;
	return inventory->last_process;
}

static void read_regions(void *context, struct span all)
{
	struct inventory *inventory = context;
	struct span table = attribute(all, RDMA_NLDEV_ATTR_RES_MR), entry;

	for (unsigned type; next_attribute(&table, &type, &entry);) {
		struct span module = attribute(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);

		if (!attribute(entry, RDMA_NLDEV_ATTR_RES_MRN).length)
			continue;

		struct listed_region *region = vector_push(&inventory->regions);

		*region = (struct listed_region){
			.device = inventory->device,
			.id = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_MRN),
			.lkey = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_LKEY),
			.rkey = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_RKEY),
			.process = module.length ? -1 : owner_of(inventory, entry),
			.length = number(entry, RDMA_NLDEV_ATTR_RES_MRLEN),
		};
		snprintf(region->owner, sizeof(region->owner), "%.*s", (int)module.length,
			 module.text);
	}
}

static void add_facts(struct capture *capture, const struct inventory *inventory, uint64_t time)
{
	struct fact_batch batch;

	owners_forget(&capture->owners);
	for (size_t i = 0; i < inventory->regions.count; i++)
		owners_describe(capture, inventory->regions.items[i].process);
	fact_batch_open(&batch, capture, time);
	for (size_t i = 0; i < inventory->regions.count; i++) {
		const struct listed_region *region = &inventory->regions.items[i];

		fact_batch_add(&batch, FACT_REGION,
			       (union fact_value[]){ { region->device->name },
						     { .number = region->id },
						     { .number = region->lkey },
						     { .number = region->rkey },
						     { .number = (int64_t)region->length },
						     { *region->owner ? region->owner : "-" },
						     { .number = region->process } });
	}
	fact_batch_close(&batch);
}

int inventory_take(struct capture *capture, uint64_t time, struct error *error)
{
	struct inventory inventory = { 0 };
	int failure = ask(RDMA_NLDEV_CMD_GET, NULL, read_device, &inventory);

	for (size_t i = 0; i < inventory.devices.count; i++) {
		inventory.device = &inventory.devices.items[i];

		int own =
			ask(RDMA_NLDEV_CMD_RES_MR_GET, inventory.device, read_regions, &inventory);

		failure = failure ? failure : own;
	}
	add_facts(capture, &inventory, time);
	free(inventory.devices.items);
	free(inventory.regions.items);
	return failure ? error_set(error, "RDMA netlink says: %s", strerror(failure)) : 0;
}

static void read_mode(void *is_exclusive, struct span all)
{
	*(bool *)is_exclusive = attribute(all, RDMA_NLDEV_SYS_ATTR_NETNS_MODE).length &&
				!number(all, RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
}

bool inventory_may_be_partial(void)
{
	bool is_exclusive = false;

	ask(RDMA_NLDEV_CMD_SYS_GET, NULL, read_mode, &is_exclusive);
	return is_exclusive;
}
