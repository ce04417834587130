/*
 * Usage: register_raw DEVICE [[HOW,]OFFSET:LENGTH[:IOVA]]...
 * Registers parts of one buffer, and writes them to ./truth. It talks to the uverbs device itself,
 * because libibverbs has no provider for the lab's own devices. HOW is one of `methods` below,
 * and takes a device with Soft-RoCE's driver id, as the lab's dma-buf device has too.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LOCAL_WRITE = 1, REMOTE_READ = 4 };

/* Each has the numbers of its attributes. The second ioctl is too new for Debian 12's headers. */
static const struct method {
	const char *how;
	uint16_t id, start, length, iova, access, fd, lkey, rkey;
} methods[] = {
	{ "dmabuf,", UVERBS_METHOD_REG_DMABUF_MR, 2, 3, 4, 6, 5, 7, 8 },
	{ "ex,", UVERBS_METHOD_REG_DMABUF_MR + 1, 4, 5, 3, 6, 0, 9, 10 },
	{ "ex-dmabuf,", UVERBS_METHOD_REG_DMABUF_MR + 1, 8, 5, 3, 6, 7, 9, 10 },
};

static _Alignas(4096) char memory[2 << 20];

/* Every request begins with the address for its response. */
static void command(int device, uint32_t code, const void *request, size_t request_size,
		    void *response, size_t response_size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t words[8];
	} message;
	size_t size = sizeof(message.header) + request_size;

	message.header = (struct ib_uverbs_cmd_hdr){ code, (uint16_t)(size / 4),
						     (uint16_t)(response_size / 4) };
	memcpy(message.words, request, request_size);
	message.words[0] = (uintptr_t)response;
	if (write(device, &message, size) < 0)
		err(1, "uverbs command %u", code);
}

/* Host memory stands in for a GPU's. */
static int new_dma_buf(void)
{
	int pages = memfd_create("pages", MFD_ALLOW_SEALING), maker = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create request = { .memfd = (uint32_t)pages, .size = sizeof(memory) };
	int made = ftruncate(pages, sizeof(memory)) || fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK)
			   ? -1
			   : ioctl(maker, UDMABUF_CREATE, &request);

	if (made < 0)
		err(1, "udmabuf");
	return made;
}

/* Returns 0 or an errno. */
static int register_by_ioctl(int device, const struct method *method,
			     const struct ib_uverbs_reg_mr *request,
			     struct ib_uverbs_reg_mr_resp *region)
{
	bool fd_is_raw = method->id != UVERBS_METHOD_REG_DMABUF_MR;
	const struct ib_uverbs_attr attributes[] = {
		{ .attr_id = 0 },
		{ .attr_id = 1, .data = request->pd_handle },
		{ .attr_id = method->start, .len = 8, .data = request->start },
		{ .attr_id = method->length, .len = 8, .data = request->length },
		{ .attr_id = method->iova, .len = 8, .data = request->hca_va },
		{ .attr_id = method->access, .len = 4, .data = request->access_flags },
		{ .attr_id = method->lkey, .len = 4, .data = (uintptr_t)&region->lkey },
		{ .attr_id = method->rkey, .len = 4, .data = (uintptr_t)&region->rkey },
		{ .attr_id = method->fd,
		  .len = fd_is_raw ? 0 : 4,
		  .data = method->fd ? (uint32_t)new_dma_buf() : 0 },
	};
	size_t count = sizeof(attributes) / sizeof(*attributes) - !method->fd;
	union {
		struct ib_uverbs_ioctl_hdr header;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(attributes)];
	} message = { .header = { .length = (uint16_t)(sizeof(message.header) +
						       count * sizeof(*attributes)),
				  .object_id = UVERBS_OBJECT_MR,
				  .method_id = method->id,
				  .num_attrs = (uint16_t)count,
				  .driver_id = RDMA_DRIVER_RXE } };

	memcpy(message.room + sizeof(message.header), attributes, sizeof(attributes));
	return ioctl(device, RDMA_VERBS_IOCTL, &message) ? errno : 0;
}

static const struct method *take_method(const char **part)
{
	for (size_t i = 0; i < sizeof(methods) / sizeof(*methods); i++) {
		if (!strncmp(*part, methods[i].how, strlen(methods[i].how))) {
			*part += strlen(methods[i].how);
			return &methods[i];
		}
	}
	return NULL;
}

static void register_part(int device, uint32_t pd, const char *part, FILE *truth)
{
	const struct method *method = take_method(&part);
	struct ib_uverbs_reg_mr request = { .pd_handle = pd,
					    .access_flags =
						    LOCAL_WRITE | (method ? REMOTE_READ : 0) };
	struct ib_uverbs_reg_mr_resp region = { 0 };
	int error = 0;
	int given = /* NOLINTNEXTLINE(cert-err34-c): a scenario's own numbers, in range. */
		sscanf(part, "%llu:%llu:%llx", &request.start, &request.length, &request.hca_va);

	if (given < 2)
		errx(2, "%s is not OFFSET:LENGTH[:IOVA]", part);
	if (given == 2)
		request.hca_va = request.start + (uintptr_t)memory;
	if (!method || !method->fd)
		request.start += (uintptr_t)memory;
	if (method)
		error = register_by_ioctl(device, method, &request, &region);
	else
		command(device, IB_USER_VERBS_CMD_REG_MR, &request, sizeof(request), &region,
			sizeof(region));
	if (error)
		fprintf(truth, "{\"kind\": \"refusal\", \"error\": %d}\n", error);
	else
		fprintf(truth,
			"{\"kind\": \"region\", \"key\": \"%#x\", \"addr\": \"%#llx\", \"len\": "
			"%llu}\n",
			region.lkey, request.hca_va, request.length);
}

int main(int argc, char **argv)
{
	struct ib_uverbs_get_context_resp context;
	struct ib_uverbs_alloc_pd_resp pd;
	FILE *truth = fopen("truth", "w");
	int device;

	if (argc < 2)
		errx(2, "usage: register_raw DEVICE [[HOW,]OFFSET:LENGTH[:IOVA]]...");
	device = open(argv[1], O_RDWR);
	if (device < 0 || !truth)
		err(1, "%s", truth ? argv[1] : "truth");
	command(device, IB_USER_VERBS_CMD_GET_CONTEXT, &(struct ib_uverbs_get_context){ 0 },
		sizeof(struct ib_uverbs_get_context), &context, sizeof(context));
	command(device, IB_USER_VERBS_CMD_ALLOC_PD, &(struct ib_uverbs_alloc_pd){ 0 },
		sizeof(struct ib_uverbs_alloc_pd), &pd, sizeof(pd));
	for (int i = 2; i < argc; i++)
		register_part(device, pd.pd_handle, argv[i], truth);
	return fclose(truth) != 0;
}
