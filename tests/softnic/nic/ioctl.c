#include "ioctl.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "attribute.h"
#include "devx.h"
#include "dma.h"
#include "engine.h"
#include "event.h"
#include "mkey.h"
#include "pool.h"
#include "system.h"
#include "verbs.h"

#define METHOD(object, method) ((uint32_t)(object) << 16 | (method))

enum {
	VERBS_ROOM = 512,
	DEVX_ROOM = 8192,
	VERBS_WORDS = VERBS_ROOM / sizeof(uint64_t),
	ONLY_EVENT_QUEUE = 1
};

static int invoke_write(struct call call)
{
	uint64_t in[VERBS_WORDS], driver_in[VERBS_WORDS];
	uint64_t out[VERBS_WORDS] = { 0 }, driver_out[VERBS_WORDS] = { 0 };
	struct command command = { .context = call.fd,
				   .in = in,
				   .driver_in = driver_in,
				   .out = out,
				   .driver_out = driver_out,
				   .in_size = sizeof(in),
				   .out_size = attribute(call, UVERBS_ATTR_CORE_OUT)->len };
	int error;

	/* This is how libibverbs asks whether the method exists. */
	if (!attribute(call, UVERBS_ATTR_CORE_IN)->len)
		return ENOSPC;
	attribute_get(call, UVERBS_ATTR_CORE_IN, in, sizeof(in));
	attribute_get(call, UVERBS_ATTR_UHW_IN, driver_in, sizeof(driver_in));
	error = verbs_serve((uint32_t)attribute_number(call, UVERBS_ATTR_WRITE_CMD), &command);
	if (!error) {
		attribute_put(call, UVERBS_ATTR_CORE_OUT, out, sizeof(out));
		attribute_put(call, UVERBS_ATTR_UHW_OUT, driver_out, sizeof(driver_out));
	}
	return error;
}

/* Each of these methods has its input at `in_id`, its output after that, and any handle before. */
static int firmware_command(struct call call, uint16_t in_id)
{
	static uint8_t out[DEVX_ROOM];
	size_t size = attribute(call, in_id)->len;
	uint8_t *in = pool_get(size + DEVX_ROOM);
	struct command command = {
		.context = call.fd, .in = in, .out = out, .in_size = size, .out_size = sizeof(out)
	};
	uint32_t handle = 0;
	int error;

	memset(out, 0, sizeof(out));
	attribute_get(call, in_id, in, size);
	if (call.header->object_id == MLX5_IB_OBJECT_DEVX) {
		error = devx_general(&command);
	} else if (call.header->method_id == MLX5_IB_METHOD_DEVX_OBJ_CREATE) {
		error = devx_create(&command, &handle);
		attribute(call, in_id - 1)->data = handle;
	} else {
		error = devx_modify(&command, attribute_object(call, ANY_KIND, in_id - 1));
	}
	if (error)
		trace("DEVX command %#x is refused with errno %d", prm_get(in, IN_OPCODE), error);
	attribute_put(call, in_id + 1, out, sizeof(out));
	pool_put(in);
	return error;
}

static int alloc_uar(struct call call)
{
	struct object *uar = object_new(UAR, sizeof(*uar), call.fd);

	if (!uar)
		return ENOMEM;
	attribute(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE)->data = uar->number;
	attribute_put_number(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, 0);
	attribute_put_number(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, page_size());
	attribute_put_number(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, uar->number % MAX_OBJECTS);
	return 0;
}

static int register_umem(struct call call)
{
	uint64_t addr = attribute_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR);
	uint64_t length = attribute_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN);
	bool writable =
		attribute_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS) & IBV_ACCESS_LOCAL_WRITE;
	int error = dma_fault_in(addr, length, writable);
	struct umem *umem = error ? NULL : object_new(UMEM, sizeof(*umem), call.fd);

	if (!umem)
		return error ? error : ENOMEM;
	umem->addr = addr;
	umem->length = length;
	attribute(call, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE)->data = umem->object.number;
	attribute_put_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, umem->object.number);
	return 0;
}

static int open_event_channel(struct call call)
{
	struct channel *channel = channel_new(call.fd);

	if (!channel)
		return EMFILE;
	attribute(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE)->data_s64 = channel->user_fd;
	return 0;
}

static int subscribe(struct call call)
{
	struct channel *channel = channel_at(
		(int)attribute(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE)->data_s64);
	struct object *object =
		attribute_object(call, ANY_KIND, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE);
	uint16_t types[MAX_SUBSCRIPTIONS];
	size_t count = attribute(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST)->len /
		       sizeof(types[0]);

	if (!channel)
		return EBADF;
	if (!object) /* The device's own events never happen. */
		return 0;
	attribute_get(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, types, sizeof(types));
	for (unsigned i = 0; count && count <= COUNT(types) && i < COUNT(types); i++)
		if (!object_find(CHANNEL, object->subscriptions[i].channel))
			object->subscriptions[i] = (struct subscription){
				channel->object.number, types[--count],
				attribute_number(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE)
			};
	return count ? ENOMEM : 0;
}

int ioctl_serve(int fd, struct ib_uverbs_ioctl_hdr *header)
{
	struct call call = { fd, header };
	int error = engine_start();

	if (error)
		return error;
	switch (METHOD(header->object_id, header->method_id)) {
	case METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE):
		return invoke_write(call);
	case METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC):
		return alloc_uar(call);
	case METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY):
		return object_destroy(
			attribute_object(call, UAR, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE));
	case METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER):
		return firmware_command(call, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN);
	case METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN):
		attribute_put_number(call, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, ONLY_EVENT_QUEUE);
		return 0;
	case METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT):
		return subscribe(call);
	case METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE):
		return firmware_command(call, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN);
	case METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY):
		return firmware_command(call, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN);
	case METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY):
		return firmware_command(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN);
	case METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY):
		return object_destroy(
			attribute_object(call, ANY_KIND, MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE));
	case METHOD(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG):
		return register_umem(call);
	case METHOD(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG):
		return object_destroy(
			attribute_object(call, UMEM, MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE));
	case METHOD(MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC):
		return open_event_channel(call);
	default:
		return EPROTONOSUPPORT;
	}
}
