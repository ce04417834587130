// Link with: rig/rig.c -lfabric -libverbs
/*
 * Usage: fabric_cache-WAY
 * Tells whether libfabric's registration cache keeps a block's key while the block lives, and after
 * another has taken its address. It then makes a mistake while its hooks are on.
 */
#include <malloc.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <stdlib.h>
#include <string.h>

#include "rig/library.h"
#include "rig/rig.h"

enum { LARGE = 1 << 20, MOST_TRIES = 8 };

static uint64_t cached_key(struct fid_domain *domain, void *block)
{
	struct fid_mr *mr;

	MUST(!fi_mr_reg(domain, block, LARGE, FI_SEND | FI_REMOTE_WRITE, 0, 0, 0, &mr, NULL));

	uint64_t key = fi_mr_key(mr);

	MUST(!fi_close(&mr->fid));
	return key;
}

/* A first registration may map memory of its own, and so move the next block. */
static void reuse_an_address(struct fid_domain *domain)
{
	uintptr_t old_address = 0;
	uint64_t old_key = 0;

	mallopt(M_MMAP_THRESHOLD, LARGE / 2);
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		void *block = calloc(1, LARGE);
		uintptr_t address = (uintptr_t)block;
		uint64_t key = cached_key(domain, block), again = cached_key(domain, block);

		free(block);
		if (address == old_address) {
			tell("key_is_cached", again == key);
			tell("key_outlives_block", key == old_key);
			return;
		}
		old_address = address;
		old_key = key;
	}
	give_up("no address came twice");
}

int library_run(void)
{
	struct fi_info *hints = fi_allocinfo(), *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;

	MUST(hints);
	hints->ep_attr->type = FI_EP_MSG;
	hints->domain_attr->name = strdup("rxe0");
	hints->domain_attr->mr_mode =
		FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	MUST(!fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &info));
	MUST(!fi_fabric(info->fabric_attr, &fabric, NULL));
	MUST(!fi_domain(fabric, info, &domain, NULL));
	reuse_an_address(domain);
	write_after_unmap();
	MUST(!fi_close(&domain->fid) && !fi_close(&fabric->fid));
	fi_freeinfo(info);
	fi_freeinfo(hints);
	return 0;
}
