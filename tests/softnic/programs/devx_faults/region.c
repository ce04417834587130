#include "region.h"

#include "prm.h"
#include "programs/support.h"

enum { VARIANT = 0x42, ANY_QP = 0xffffff, LOG_PAGE = 12, PAGES_PER_ENTRY = 2 };
enum { ENTRIES = (REGION_SIZE >> LOG_PAGE) / PAGES_PER_ENTRY };

static void create_mkey(struct region *region, const struct port *port, unsigned access)
{
	uint8_t in[COMMAND_SIZE] = { 0 }, out[ANSWER_SIZE] = { 0 }, *mkc = in + MKC_PART;

	MUST(region->umem = mlx5dv_devx_umem_reg(port->context, region->bytes, REGION_SIZE,
						 IBV_ACCESS_LOCAL_WRITE));
	prm_set(in, IN_OPCODE, CREATE_MKEY);
	prm_set(in, MKEY_UMEM, region->umem->umem_id);
	prm_set(in, MKEY_ENTRIES, ENTRIES);
	prm_set(mkc, MKC_MODE, MODE_MTT);
	prm_set(mkc, MKC_LOCAL_READ, true);
	prm_set(mkc, MKC_LOCAL_WRITE, !!(access & IBV_ACCESS_LOCAL_WRITE));
	prm_set(mkc, MKC_REMOTE_READ, !!(access & IBV_ACCESS_REMOTE_READ));
	prm_set(mkc, MKC_REMOTE_WRITE, !!(access & IBV_ACCESS_REMOTE_WRITE));
	prm_set(mkc, MKC_ATOMIC, !!(access & IBV_ACCESS_REMOTE_ATOMIC));
	prm_set(mkc, MKC_QP, ANY_QP);
	prm_set(mkc, MKC_VARIANT, VARIANT);
	prm_set(mkc, MKC_PD, port->pd_number);
	prm_set(mkc, MKC_START, (uintptr_t)region->bytes);
	prm_set(mkc, MKC_LENGTH, REGION_SIZE);
	prm_set(mkc, MKC_ENTRIES, ENTRIES);
	prm_set(mkc, MKC_LOG_ENTITY_SIZE, LOG_PAGE);
	MUST(region->mkey =
		     mlx5dv_devx_obj_create(port->context, in, sizeof(in), out, sizeof(out)));
	region->key = prm_get(out, OUT_NUMBER) << 8 | VARIANT;
}

struct region region_register(const struct port *port, unsigned access, bool by_devx)
{
	struct region region = { .bytes = new_pages(REGION_SIZE) };

	if (by_devx) {
		create_mkey(&region, port, access);
	} else {
		MUST(region.mr = ibv_reg_mr(port->pd, region.bytes, REGION_SIZE, access));
		region.key = region.mr->rkey;
		MUST(region.mr->lkey == region.key);
	}
	return region;
}

void region_release(struct region *region)
{
	MUST(!region->mr || !ibv_dereg_mr(region->mr));
	MUST(!region->mkey || !mlx5dv_devx_obj_destroy(region->mkey));
	MUST(!region->umem || !mlx5dv_devx_umem_dereg(region->umem));
	*region = (struct region){ .bytes = region->bytes, .key = region->key };
}
