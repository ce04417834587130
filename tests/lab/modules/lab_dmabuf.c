// SPDX-License-Identifier: GPL-2.0
/*
 * labbuf_0: a stand-in for the NICs that pin a dma-buf, such as efa, irdma and bnxt_re. It can do
 * nothing but register one, through the kernel's own code.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/version.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
typedef struct ib_udata call_data;
#else
typedef struct uverbs_attr_bundle call_data;
#endif

struct lab_device {
	struct ib_device verbs;
};

struct region {
	struct ib_mr verbs;
	struct ib_umem_dmabuf *pages;
};

static struct ib_mr *register_dma_buf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				      int access, call_data *unused)
{
	static atomic_t keys;
	struct ib_umem_dmabuf *pages =
		ib_umem_dmabuf_get_pinned(pd->device, offset, length, fd, access);
	struct region *region;

	if (IS_ERR(pages))
		return ERR_CAST(pages);
	region = kzalloc(sizeof(*region), GFP_KERNEL | __GFP_NOFAIL);
	region->pages = pages;
	region->verbs.lkey = region->verbs.rkey = atomic_inc_return(&keys) << 8;
	return &region->verbs;
}

static int deregister(struct ib_mr *verbs, struct ib_udata *unused)
{
	struct region *region = container_of(verbs, struct region, verbs);

	ib_umem_release(&region->pages->umem);
	kfree(region);
	return 0;
}

/* The core refuses a device that lacks any of these. */
/* clang-format off */
static int query_device(struct ib_device *device, struct ib_device_attr *out, struct ib_udata *data) { return 0; }
static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *out) { return 0; }
static int describe_port(struct ib_device *device, u32 port, struct ib_port_immutable *out) { return 0; }
static int open_context(struct ib_ucontext *context, struct ib_udata *data) { return 0; }
static void close_context(struct ib_ucontext *context) {}
static int accept_domain(struct ib_pd *pd, struct ib_udata *data) { return 0; }
/* clang-format on */

static const struct ib_device_ops operations = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = describe_port,
	.alloc_ucontext = open_context,
	.dealloc_ucontext = close_context,
	.alloc_pd = accept_domain,
	.dealloc_pd = accept_domain,
	.reg_user_mr_dmabuf = register_dma_buf,
	.dereg_mr = deregister,
	.size_ib_ucontext = sizeof(struct ib_ucontext),
	.size_ib_pd = sizeof(struct ib_pd),
};

static struct lab_device *device;

static int __init load(void)
{
	struct pci_dev *any_pci_device = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);

	device = ib_alloc_device(lab_device, verbs);
	if (!device || !any_pci_device)
		return -ENODEV;
	device->verbs.phys_port_cnt = 1;
	device->verbs.node_type = RDMA_NODE_UNSPECIFIED;
	ib_set_device_ops(&device->verbs, &operations);
	return ib_register_device(&device->verbs, "labbuf_%d", &any_pci_device->dev);
}

static void __exit unload(void)
{
	ib_unregister_device(&device->verbs);
	ib_dealloc_device(&device->verbs);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("A stand-in RDMA device that pins dma-bufs");
MODULE_LICENSE("GPL");
