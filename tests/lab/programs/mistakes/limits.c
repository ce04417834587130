/* Objects that the device cannot make. Some twins probe as libraries do, and fall back. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "cases.h"
#include "ends.h"

enum { TOO_DEEP = 2000000, TOO_MANY_SGES = 40, TOO_MANY_CQES = 100000 };

static int try_qp(struct ibv_qp_init_attr wanted)
{
	struct ibv_qp *qp = ibv_create_qp(pd, &wanted);

	MUST(!qp || !ibv_destroy_qp(qp));
	return error_unless(qp);
}

static int create_qp(void)
{
	struct ibv_cq *cq = ibv_create_cq(context, 15, NULL, NULL, 0);
	struct ibv_qp_init_attr modest = {
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap = { 8, 8, 1, 1, 0 }
	};
	struct ibv_qp_init_attr wanted = modest;
	uint32_t sges = healthy ? (uint32_t)device.max_sge : TOO_MANY_SGES;
	int error;

	MUST(cq);
	if (is("qp-send-wr")) {
		wanted.cap.max_send_wr = TOO_DEEP;
		blame("try_qp", 0, 0, "max_send_wr %d %d", TOO_DEEP, device.max_qp_wr);
	} else if (is("qp-recv-wr")) {
		wanted.cap.max_recv_wr = TOO_DEEP;
		blame("try_qp", 0, 0, "max_recv_wr %d %d", TOO_DEEP, device.max_qp_wr);
	} else if (is("qp-send-sge")) {
		wanted.cap.max_send_sge = sges;
		blame("try_qp", 0, 0, "max_send_sge %u %d", sges, device.max_sge);
	} else if (is("qp-recv-sge")) {
		wanted.cap.max_recv_sge = sges;
		blame("try_qp", 0, 0, "max_recv_sge %u %d", sges, device.max_sge);
	} else if (is("qp-inline")) {
		wanted.cap.max_inline_data = 3000;
		blame("try_qp", 0, 0, "max_inline_data 3000"); /* No attribute has the limit. */
	} else if (is("qp-type")) {
		wanted.qp_type = IBV_QPT_XRC_SEND;
		blame("try_qp", 0, 0, "IBV_QPT_XRC_SEND");
	}
	error = try_qp(wanted);
	while (healthy && error && (wanted.cap.max_inline_data /= 2))
		error = try_qp(wanted);
	if (healthy && error)
		error = try_qp(modest);
	MUST(!ibv_destroy_cq(cq));
	return error;
}

static int create_cq(void)
{
	int cqe = is("cq-size") ? TOO_MANY_CQES : !making("cq-empty");
	int vector = is("cq-vector") ? (healthy ? context->num_comp_vectors - 1 : 77) : 0;
	struct ibv_cq *cq = ibv_create_cq(context, cqe, NULL, NULL, vector);

	if (!cq && healthy)
		cq = ibv_create_cq(context, device.max_cqe, NULL, NULL, vector);
	if (cq)
		return ibv_destroy_cq(cq);
	if (vector)
		blame(__func__, 0, 0, "comp_vector %d %d", vector, context->num_comp_vectors);
	else if (cqe)
		blame(__func__, 0, 0, "cqe %d %d", cqe, device.max_cqe);
	else
		blame(__func__, 0, 0, "cqe 0");
	return errno;
}

static int resize_cq(void)
{
	blame(__func__, 0, 0, "cqe %d %d", TOO_MANY_CQES, device.max_cqe);
	return ibv_resize_cq(END(0)->cq, healthy ? 1000 : TOO_MANY_CQES);
}

static int create_srq(void)
{
	struct ibv_srq_init_attr wanted = { .attr = { DEPTH, (uint32_t)device.max_srq_sge } };
	struct ibv_srq *srq;

	if (making("srq-wr")) {
		wanted.attr.max_wr = TOO_DEEP;
		blame(__func__, 0, 0, "max_wr %d %d", TOO_DEEP, device.max_srq_wr);
	} else if (making("srq-sge")) {
		wanted.attr.max_sge = TOO_MANY_SGES;
		blame(__func__, 0, 0, "max_sge %d %d", TOO_MANY_SGES, device.max_srq_sge);
	}
	srq = ibv_create_srq(pd, &wanted);
	return srq ? ibv_destroy_srq(srq) : errno;
}

static int modify_srq(void)
{
	struct ibv_srq_attr wanted = { .max_wr = healthy ? 100 : TOO_DEEP,
				       .srq_limit = healthy ? DEPTH : 500 };
	bool resize = is("srq-resize");

	if (resize)
		blame(__func__, 0, 0, "max_wr %d %d", TOO_DEEP, device.max_srq_wr);
	else
		blame(__func__, 0, 0, "srq_limit %u %d", wanted.srq_limit, DEPTH);
	return ibv_modify_srq(END(.own_srq = true)->srq, &wanted,
			      resize ? IBV_SRQ_MAX_WR : IBV_SRQ_LIMIT);
}

static int create_ah(void)
{
	struct ibv_ah_attr to = path_to(context, 0).ah_attr;
	struct ibv_ah *ah;

	if (making("ah-no-grh")) {
		to.is_global = 0;
		blame(__func__, 0, 0, "is_global");
	} else if (making("ah-gid-index")) {
		to.grh.sgid_index = EMPTY_GID;
		blame(__func__, 0, 0, "sgid_index %d", EMPTY_GID);
	}
	ah = ibv_create_ah(pd, &to);
	return ah ? ibv_destroy_ah(ah) : errno;
}

/* The twin counts the ports by asking until it is refused. */
static int query_port(void)
{
	struct ibv_port_attr port;
	uint8_t ports = 0;

	while (healthy && !ibv_query_port(context, ports + 1, &port))
		ports++;
	blame(__func__, 0, 0, "%d %d", NO_PORT, device.phys_port_cnt);
	return ibv_query_port(context, healthy ? ports : NO_PORT, &port);
}

enum { CHUNK = 16 * PAGE, CACHED = 12 };

static __attribute__((noinline)) void fill_cache(struct ibv_mr **cache, char *memory)
{
	for (size_t i = 0; i < CACHED; i++)
		MUST(cache[i] = ibv_reg_mr(pd, memory + i * CHUNK, CHUNK, ALL_ACCESS));
}

static void empty_cache(struct ibv_mr **cache)
{
	for (size_t i = 0; i < CACHED; i++)
		MUST(!ibv_dereg_mr(cache[i]));
}

/* A cache takes most of the allowance, and another caller is refused. The twin evicts it. */
static int exhaust_memlock(void)
{
	size_t allowed = 16UL * CHUNK, cached = (size_t)CACHED * CHUNK, more = 5UL * CHUNK;
	char *memory = map_pages(cached + more);
	struct ibv_mr *cache[CACHED], *mr;
	struct rlimit before;
	int error;

	MUST(!getrlimit(RLIMIT_MEMLOCK, &before));
	MUST(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ allowed, before.rlim_max }));
	END(0);
	fill_cache(cache, memory);
	mr = ibv_reg_mr(pd, memory + cached, more, ALL_ACCESS);
	error = error_unless(mr);
	empty_cache(cache);
	if (healthy && !mr) {
		mr = ibv_reg_mr(pd, memory + cached, more, ALL_ACCESS);
		error = error_unless(mr);
	}
	blame(__func__, 0, 0, "memlock fill_cache");
	MUST(!mr || !ibv_dereg_mr(mr));
	MUST(!munmap(memory, cached + more) && !setrlimit(RLIMIT_MEMLOCK, &before));
	return error;
}

const struct mistake limit_mistakes[] = {
	{ "qp-send-wr", create_qp, EINVAL, REFUSED(ibv_create_qp) },
	{ "qp-recv-wr", create_qp, EINVAL, REFUSED(ibv_create_qp) },
	{ "qp-send-sge", create_qp, EINVAL, REFUSED(ibv_create_qp) },
	{ "qp-recv-sge", create_qp, EINVAL, REFUSED(ibv_create_qp) },
	{ "qp-inline", create_qp, EINVAL, REFUSED(ibv_create_qp) },
	{ "qp-type", create_qp, EOPNOTSUPP, REFUSED(ibv_create_qp) },
	{ "cq-size", create_cq, EINVAL, REFUSED(ibv_create_cq) },
	{ "cq-empty", create_cq, EINVAL, REFUSED(ibv_create_cq) },
	{ "cq-vector", create_cq, EINVAL, REFUSED(ibv_create_cq) },
	{ "cq-resize", resize_cq, EINVAL, REFUSED(ibv_resize_cq) },
	{ "srq-wr", create_srq, EINVAL, REFUSED(ibv_create_srq) },
	{ "srq-sge", create_srq, EINVAL, REFUSED(ibv_create_srq) },
	{ "srq-resize", modify_srq, EINVAL, REFUSED(ibv_modify_srq) },
	{ "srq-limit", modify_srq, EINVAL, REFUSED(ibv_modify_srq) },
	{ "ah-no-grh", create_ah, EINVAL, REFUSED(ibv_create_ah) },
	{ "ah-gid-index", create_ah, ENODATA, REFUSED(ibv_create_ah) },
	{ "query-port", query_port, EINVAL, REFUSED(ibv_query_port) },
	{ "memlock", exhaust_memlock, ENOMEM, "registration-failed", "ibv_reg_mr" },
	{ 0 },
};
