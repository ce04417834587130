/* The context, what it says of the device and its port, and the objects that are only a number. */
#include "device.h"
#include "event.h"
#include "system.h"
#include "verbs.h"

enum {
	VENDOR = 0x2c9,
	CONNECTX_5 = 0x1017,
	QP_TABLE_SIZE = 1 << 18,
	CACHE_LINE = 64,
	LOG_UAR = 12
};
enum { SPEED_EDR = 32, WIDTH_4X = 2, LINK_UP = 5, FOUR_LANES = 3 };
enum { ACK_DELAY = 16, SUBNET_TIMEOUT = 18, SMALLEST_PAGE = 4096 };
#define FIRMWARE_16_35_1000 (16ull << 32 | 35 << 16 | 1000)

int verbs_get_context(struct command *command)
{
	struct ib_uverbs_get_context_resp *out = command->out;
	struct channel *channel = channel_new(command->context);

	if (!channel)
		return EMFILE;
	channel->async = true;
	out->async_fd = (uint32_t)channel->user_fd;
	out->num_comp_vectors = 1;
	*(struct mlx5_ib_alloc_ucontext_resp *)command->driver_out =
		(struct mlx5_ib_alloc_ucontext_resp){
			.qp_tab_size = QP_TABLE_SIZE,
			.bf_reg_size = 1 << LOG_BLUE_FLAME,
			.cache_line_size = CACHE_LINE,
			.max_sq_desc_sz = MAX_SEND_WQE,
			.max_rq_desc_sz = MAX_RECEIVE_WQE,
			.max_send_wqebb = MAX_QUEUE,
			.max_recv_wr = MAX_QUEUE,
			.max_srq_recv_wr = MAX_QUEUE,
			.num_ports = 1,
			.response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
			.cqe_version = 1,
			.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
			.log_uar_size = LOG_UAR,
			.num_uars_per_page = (uint32_t)(page_size() >> LOG_UAR),
		};
	return 0;
}

int verbs_query_device(struct command *command)
{
	struct ib_uverbs_ex_query_device_resp *out = command->out;

	out->base = (struct ib_uverbs_query_device_resp){
		.fw_ver = FIRMWARE_16_35_1000,
		.node_guid = htobe64(NODE_GUID),
		.sys_image_guid = htobe64(NODE_GUID),
		.max_mr_size = UINT64_MAX,
		.page_size_cap = ~(SMALLEST_PAGE - 1ull),
		.vendor_id = VENDOR,
		.vendor_part_id = CONNECTX_5,
		.max_qp = MAX_OBJECTS,
		.max_qp_wr = MAX_QUEUE,
		.device_cap_flags = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN,
		.max_sge = MAX_SGE,
		.max_sge_rd = MAX_SGE,
		.max_cq = MAX_OBJECTS,
		.max_cqe = MAX_CQE,
		.max_mr = MAX_OBJECTS,
		.max_pd = MAX_OBJECTS,
		.max_qp_rd_atom = MAX_READS,
		.max_res_rd_atom = MAX_READS * MAX_OBJECTS,
		.max_qp_init_rd_atom = MAX_READS,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_ah = INT32_MAX,
		.max_srq = MAX_OBJECTS,
		.max_srq_wr = MAX_QUEUE - 1,
		.max_srq_sge = MAX_SGE + 1,
		.max_pkeys = 1,
		.local_ca_ack_delay = ACK_DELAY,
		.phys_port_cnt = 1,
	};
	out->response_length = (uint32_t)MIN(sizeof(*out), command->out_size);
	out->device_cap_flags_ex = out->base.device_cap_flags;
	return 0;
}

int verbs_query_port(struct command *command)
{
	const struct ib_uverbs_query_port *in = command->in;
	bool roce = device_is_roce();

	*(struct ib_uverbs_query_port_resp *)command->out = (struct ib_uverbs_query_port_resp){
		.max_msg_sz = 1 << LOG_MAX_MESSAGE,
		.gid_tbl_len = device_gid_count(),
		.pkey_tbl_len = 1,
		.lid = roce ? 0 : PORT_LID,
		.sm_lid = roce ? 0 : PORT_LID,
		.state = IBV_PORT_ACTIVE,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = IBV_MTU_4096,
		.max_vl_num = FOUR_LANES,
		.subnet_timeout = SUBNET_TIMEOUT,
		.active_width = WIDTH_4X,
		.active_speed = SPEED_EDR,
		.phys_state = LINK_UP,
		.link_layer = roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
		.flags = roce ? IBV_QPF_GRH_REQUIRED : 0,
	};
	return in->port_num == ONLY_PORT ? 0 : EINVAL;
}

int verbs_alloc_pd(struct command *command)
{
	struct object *pd = object_new(PD, sizeof(*pd), command->context);

	if (!pd)
		return ENOMEM;
	((struct ib_uverbs_alloc_pd_resp *)command->out)->pd_handle = pd->number;
	((struct mlx5_ib_alloc_pd_resp *)command->driver_out)->pdn = pd->number;
	return 0;
}

/* libmlx5 asks only on RoCE, for the peer's MAC address. No neighbour but the port answers. */
int verbs_create_ah(struct command *command)
{
	static const uint8_t mac[] = { 0x02, 0x00, 0x00, 0xc0, 0xde, 0x01 };
	const struct ib_uverbs_create_ah *in = command->in;
	struct mlx5_ib_create_ah_resp *driver = command->driver_out;
	struct object *address;

	if (!device_answers_to(in->attr.dlid, in->attr.grh.dgid))
		return ETIMEDOUT;
	address = object_new(ADDRESS, sizeof(*address), command->context);
	if (!address)
		return ENOMEM;
	if (!object_hold(address, PD, in->pd_handle))
		return object_abandon(address);
	((struct ib_uverbs_create_ah_resp *)command->out)->ah_handle = address->number;
	driver->response_length = sizeof(*driver);
	memcpy(driver->dmac, mac, sizeof(mac));
	return 0;
}
