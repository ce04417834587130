/*
 * Usage: register_raw DEVICE [OFFSET:LENGTH[:IOVA]]...
 * Registers parts of one buffer, and writes them to ./truth. It talks to the uverbs device itself,
 * because libibverbs has no provider for the lab's rdmavt device.
 */
#include <err.h>
#include <fcntl.h>
#include <rdma/ib_user_verbs.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LOCAL_WRITE = 1 };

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

static void register_part(int device, uint32_t pd, const char *part, FILE *truth)
{
	struct ib_uverbs_reg_mr request = { .pd_handle = pd, .access_flags = LOCAL_WRITE };
	struct ib_uverbs_reg_mr_resp region;
	int given = /* NOLINTNEXTLINE(cert-err34-c): a scenario's own numbers, in range. */
		sscanf(part, "%llu:%llu:%llx", &request.start, &request.length, &request.hca_va);

	if (given < 2)
		errx(2, "%s is not OFFSET:LENGTH[:IOVA]", part);
	request.start += (uintptr_t)memory;
	if (given == 2)
		request.hca_va = request.start;
	command(device, IB_USER_VERBS_CMD_REG_MR, &request, sizeof(request), &region,
		sizeof(region));
	fprintf(truth,
		"{\"kind\": \"region\", \"key\": \"%#x\", \"addr\": \"%#llx\", \"len\": %llu}\n",
		region.lkey, request.hca_va, request.length);
}

int main(int argc, char **argv)
{
	struct ib_uverbs_get_context_resp context;
	struct ib_uverbs_alloc_pd_resp pd;
	FILE *truth = fopen("truth", "w");
	int device;

	if (argc < 2)
		errx(2, "usage: register_raw DEVICE [OFFSET:LENGTH[:IOVA]]...");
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
