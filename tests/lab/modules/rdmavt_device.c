// SPDX-License-Identifier: GPL-2.0
/* labvt_0: a device under the real rdmavt whose QPs can reach only each other. */
#include <linux/pci.h>

#include "rdmavt_device.h"

#define GUID cpu_to_be64(0x0200000000000001ULL)

static struct rvt_ibport port;
static struct pci_dev *any_pci_device; /* rdmavt names one in its log lines */
static DEFINE_MUTEX(sending);	       /* so that each of the port's NAKs is one QP's */

static void send_now(struct rvt_qp *qp)
{
	struct sender *sender = qp->priv;
	u64 before;

	mutex_lock(&sending);
	before = port.n_rnr_naks;
	rvt_ruc_loopback(qp);
	if (port.n_rnr_naks != before) {
		WRITE_ONCE(sender->naks, sender->naks + port.n_rnr_naks - before);
		if (sender->on_nak)
			sender->on_nak(sender);
	}
	mutex_unlock(&sending);
}

static void send_from_work(struct work_struct *work)
{
	send_now(container_of(work, struct sender, work)->qp);
}

/* The RNR timer calls this from its interrupt, with the send lock held. */
static bool send_later(struct rvt_qp *qp)
{
	return queue_work(system_highpri_wq, &sender_of(&qp->ibqp)->work);
}

static void *create_sender(struct rvt_dev_info *info, struct rvt_qp *qp)
{
	struct sender *sender = kzalloc(sizeof(*sender), GFP_KERNEL);

	if (!sender)
		return ERR_PTR(-ENOMEM);
	sender->qp = qp;
	INIT_WORK(&sender->work, send_from_work);
	return sender;
}

static void free_sender(struct rvt_dev_info *info, struct rvt_qp *qp)
{
	kfree(qp->priv);
}

static void stop_sender(struct rvt_qp *qp)
{
	cancel_work_sync(&sender_of(&qp->ibqp)->work);
}

static int query_port(struct rvt_dev_info *info, u32 number, struct ib_port_attr *attributes)
{
	attributes->lid = 1;
	attributes->state = IB_PORT_ACTIVE;
	attributes->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	attributes->gid_tbl_len = 1;
	attributes->max_mtu = attributes->active_mtu = IB_MTU_4096;
	attributes->active_width = IB_WIDTH_4X;
	attributes->active_speed = IB_SPEED_EDR;
	return 0;
}

static int get_guid(struct rvt_dev_info *info, struct rvt_ibport *of, int index, __be64 *guid)
{
	*guid = GUID;
	return 0;
}

/* rdmavt refuses a device that lacks any of these. */
/* clang-format off */
static void ignore_qp(struct rvt_qp *qp) {}
static void ignore_restart(struct rvt_qp *qp, u32 psn, int wait) {}
static void ignore_capabilities(struct rvt_dev_info *info, u32 number) {}
static int ignore_shutdown(struct rvt_dev_info *info, u32 number) { return 0; }
static unsigned int no_qps_left(struct rvt_dev_info *info) { return 0; }
static struct pci_dev *get_pci_device(struct rvt_dev_info *info) { return any_pci_device; }
static int asked_mtu(struct rvt_dev_info *info, struct rvt_qp *qp, struct ib_qp_attr *asked) { return asked->path_mtu; }
static u32 mtu_bytes(struct rvt_dev_info *info, struct rvt_qp *qp, u32 mtu) { return ib_mtu_enum_to_int(mtu); }
static int mtu_code(u32 bytes) { return ib_mtu_int_to_enum(bytes); }
static int refuse_change(struct ib_device *device, int mask, struct ib_device_modify *change) { return -EOPNOTSUPP; }
/* clang-format on */

static const struct rvt_driver_provided callbacks = {
	.do_send = send_now,
	.schedule_send = send_later,
	.schedule_send_no_lock = send_later,
	.qp_priv_alloc = create_sender,
	.qp_priv_free = free_sender,
	.stop_send_queue = stop_sender,
	.quiesce_qp = stop_sender,
	.query_port_state = query_port,
	.get_guid_be = get_guid,
	.notify_qp_reset = ignore_qp,
	.flush_qp_waiters = ignore_qp,
	.notify_error_qp = ignore_qp,
	.notify_restart_rc = ignore_restart,
	.cap_mask_chg = ignore_capabilities,
	.shut_down_port = ignore_shutdown,
	.free_all_qps = no_qps_left,
	.get_pci_dev = get_pci_device,
	.get_pmtu_from_attr = asked_mtu,
	.mtu_from_qp = mtu_bytes,
	.mtu_to_path_mtu = mtu_code,
};

static const struct attribute_group *no_groups[] = { NULL };

static const struct ib_device_ops operations = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.port_groups = no_groups,
	.modify_device = refuse_change,
};

static const struct rvt_operation_params requests[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = { sizeof(struct ib_send_wr), BIT(IB_QPT_RC), 0 },
	[IB_WR_REG_MR] = { sizeof(struct ib_reg_wr), BIT(IB_QPT_RC), RVT_OPERATION_LOCAL },
};

static const enum ib_wc_opcode completions[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = IB_WC_SEND,
	[IB_WR_REG_MR] = IB_WC_REG_MR,
};

static void set_limits(struct rvt_driver_params *limits)
{
	struct ib_device_attr *device = &limits->props;

	device->max_qp = device->max_cq = device->max_pd = device->max_ah = 64;
	device->max_qp_wr = device->max_cqe = 256;
	device->max_send_sge = device->max_recv_sge = 4;
	device->max_mr_size = U64_MAX;
	device->page_size_cap = PAGE_SIZE;
	device->max_fast_reg_page_list_len = 512;
	device->device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS;
	device->max_pkeys = limits->npkeys = limits->nports = 1;
	limits->lkey_table_size = 16;
	limits->qp_table_size = 256;
	limits->qpn_start = limits->qpn_inc = 1;
	limits->qpn_res_start = limits->qpn_res_end = 0x10000;
	limits->psn_mask = limits->psn_modify_mask = 0xffffff;
	limits->psn_shift = 8;
	limits->max_rdma_atomic = 1;
	limits->node = 0; /* rvt_create_cq() crashes on NUMA_NO_NODE */
	/* With no management datagrams, no subnet manager is needed. */
	limits->core_cap_flags = RDMA_CORE_CAP_PROT_IB;
}

struct ib_device *loopback_device_create(void)
{
	static u16 partition_keys[] = { 0xffff };
	struct rvt_dev_info *info = rvt_alloc_device(sizeof(*info), 1);
	int error;

	any_pci_device = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);
	if (!info || !any_pci_device)
		return ERR_PTR(-ENODEV);
	rvt_set_ibdev_name(info, "%s_%d", "labvt", 0);
	info->ibdev.phys_port_cnt = 1;
	info->ibdev.node_guid = GUID;
	info->ibdev.dev.parent = &any_pci_device->dev;
	ib_set_device_ops(&info->ibdev, &operations);
	info->post_parms = requests;
	info->wc_opcode = completions;
	info->driver_f = callbacks;
	set_limits(&info->dparms);
	spin_lock_init(&port.lock);
	rvt_init_port(info, &port, 0, partition_keys);
	error = rvt_register_device(info);
	return error ? ERR_PTR(error) : &info->ibdev;
}
