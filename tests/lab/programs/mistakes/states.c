/* Moves that ibv_modify_qp refuses. */
#include <arpa/inet.h>

#include "cases.h"
#include "ends.h"

#define BLAME(...) blame("modify_qp", end->qpn, 0, __VA_ARGS__)

/* Each spoils the step to its state, if the case is one of its own. */
static void spoil_init(struct end *end, int *mask)
{
	if (is("port")) {
		end->path.port_num = NO_PORT;
		BLAME("port_num %d %d", NO_PORT, device.phys_port_cnt);
	} else if (is("mask-missing-qkey")) {
		*mask &= ~IBV_QP_QKEY;
		BLAME("IBV_QP_QKEY");
	} else if (is("state-skipped")) {
		end->path.qp_state = IBV_QPS_RTR;
		*mask = mask_for(IBV_QPT_RC, IBV_QPS_RTR);
		BLAME("RESET RTR");
	}
}

static void spoil_rtr(struct end *end, int *mask)
{
	struct ibv_ah_attr *to = &end->path.ah_attr;
	char peer[INET_ADDRSTRLEN];

	if (is("mask-missing")) {
		*mask &= ~IBV_QP_MIN_RNR_TIMER;
		BLAME("IBV_QP_MIN_RNR_TIMER");
	} else if (is("mask-extra")) {
		*mask |= IBV_QP_SQ_PSN;
		BLAME("IBV_QP_SQ_PSN");
	} else if (is("gid-index")) {
		to->grh.sgid_index = EMPTY_GID;
		BLAME("sgid_index %d", EMPTY_GID);
	} else if (is("gid-family")) {
		to->grh.sgid_index = 0; /* The link-local address. */
		BLAME("sgid_index IPv4 IPv6");
	} else if (is("no-grh")) {
		to->is_global = 0;
		BLAME("is_global");
	} else if (is("ah-port")) {
		to->port_num = 0;
		BLAME("ah_attr.port_num 0");
	} else if (is("peer-unreachable")) {
		to->grh.dgid.raw[15] = 99; /* On the guest's own link, where nobody has it. */
		BLAME("%s", inet_ntop(AF_INET, to->grh.dgid.raw + 12, peer, sizeof(peer)));
	} else if (is("mtu-invalid")) {
		end->path.path_mtu = (enum ibv_mtu)(IBV_MTU_4096 + 1);
		BLAME("path_mtu %d", end->path.path_mtu);
	}
}

static void spoil_rts(struct end *end, int *mask)
{
	if (is("mask-extra-uc")) {
		*mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT;
		BLAME("IBV_QP_TIMEOUT IBV_QP_RETRY_CNT");
	} else if (is("state-repeated")) {
		end->path.qp_state = IBV_QPS_RTR;
		*mask = mask_for(IBV_QPT_RC, IBV_QPS_RTR);
		BLAME("RTR");
	} else if (is("rd-atomic")) {
		end->path.max_rd_atomic = 200;
		BLAME("max_rd_atomic 200 %d", device.max_qp_init_rd_atom);
	} else if (is("timeout")) {
		end->path.timeout = 100;
		BLAME("timeout 100 31");
	}
}

/* The twins use each limit to the full, and an optional attribute. */
static int modify_qp(void)
{
	static void (*const spoil[])(struct end *, int *) = { NULL, spoil_init, spoil_rtr,
							      spoil_rts };
	enum ibv_qp_type type = is("mask-missing-qkey") ? IBV_QPT_UD
				: is("mask-extra-uc")	? IBV_QPT_UC
							: IBV_QPT_RC;
	struct end *end = END(.type = type);
	int error = 0;

	end->path.timeout = 31;
	end->path.max_rd_atomic = (uint8_t)device.max_qp_init_rd_atom;
	end->path.max_dest_rd_atomic = (uint8_t)device.max_qp_rd_atom;
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS && !error; state++) {
		int mask = mask_for(type, state);

		end->path.qp_state = state;
		if (!healthy)
			spoil[state](end, &mask);
		else if (type != IBV_QPT_UD)
			mask |= IBV_QP_ACCESS_FLAGS;
		error = ibv_modify_qp(end->qp, &end->path, mask);
	}
	return error;
}

/* A QP in error must go through RESET before it is used again. */
static int revive_qp(void)
{
	struct end *end = END(0);

	bring_up(end, IBV_QPS_RTS);
	set_state(end, IBV_QPS_ERR);
	if (healthy)
		set_state(end, IBV_QPS_RESET);
	end->path.qp_state = IBV_QPS_INIT;
	blame(__func__, end->qpn, 0, "ERR INIT");
	return ibv_modify_qp(end->qp, &end->path, mask_for(IBV_QPT_RC, IBV_QPS_INIT));
}

const struct mistake state_mistakes[] = {
	{ "mask-missing", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "mask-missing-qkey", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "mask-extra", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "mask-extra-uc", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "state-skipped", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "state-repeated", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "state-after-error", revive_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "port", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "ah-port", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "gid-index", modify_qp, ENODATA, REFUSED(ibv_modify_qp) },
	{ "gid-family", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "no-grh", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "peer-unreachable", modify_qp, ETIMEDOUT, REFUSED(ibv_modify_qp) },
	{ "mtu-invalid", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "rd-atomic", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ "timeout", modify_qp, EINVAL, REFUSED(ibv_modify_qp) },
	{ 0 },
};
