/*
 * Objects that are destroyed while another holds them. A mistake never tries again. The twins of
 * pd-busy and cq-busy keep the right order, and the rest are refused, let go, and try again.
 */
#include <sys/mman.h>

#include "cases.h"
#include "ends.h"

/* One of three regions is forgotten. */
static int free_pd_of_regions(void)
{
	struct ibv_pd *domain = ibv_alloc_pd(context);
	char *memory = map_pages(3UL * PAGE);
	struct ibv_mr *mr[3];

	for (size_t i = 0; i < 3; i++)
		MUST(domain && (mr[i] = ibv_reg_mr(domain, memory + i * PAGE, PAGE, ALL_ACCESS)));
	blame(__func__, 0, mr[1]->lkey, "0x%x", mr[1]->lkey);
	MUST(!ibv_dereg_mr(mr[0]) && !ibv_dereg_mr(mr[2]));
	MUST(!healthy || (!ibv_dereg_mr(mr[1]) && !munmap(memory, 3UL * PAGE)));
	return ibv_dealloc_pd(domain);
}

static int free_pd(void)
{
	struct ibv_pd *usual = pd, *domain = ibv_alloc_pd(context);
	struct end *end;
	int error;

	MUST(pd = domain);
	end = END(.own_srq = is("pd-busy-srq"));
	pd = usual;
	MUST(!ibv_dereg_mr(end->mr) && !munmap(end->buffer, end->bytes));
	end->mr = NULL;
	if (is("pd-busy-qp")) {
		blame(__func__, end->qpn, 0, "0x%x", end->qpn);
	} else {
		MUST(!ibv_destroy_qp(end->qp));
		end->qp = NULL;
	}
	if (is("pd-busy-srq")) {
		blame(__func__, 0, 0, "SRQ");
	} else if (is("pd-busy-ah")) {
		MUST(end->ah = ibv_create_ah(domain, &end->path.ah_attr));
		blame(__func__, 0, 0, "address");
	} else if (is("pd-busy-mw")) {
		MUST(end->mw = ibv_alloc_mw(domain, IBV_MW_TYPE_1));
		blame(__func__, 0, end->mw->rkey, "window 0x%x", end->mw->rkey);
	}
	error = ibv_dealloc_pd(domain);
	drop_ends();
	return healthy && error ? ibv_dealloc_pd(domain) : error;
}

static int destroy_cq(void)
{
	struct end *end = END(0);
	struct ibv_cq *cq = end->cq;

	blame(__func__, end->qpn, 0, "0x%x", end->qpn);
	end->cq = NULL;
	if (healthy)
		drop_ends();
	return ibv_destroy_cq(cq);
}

static int destroy_srq(void)
{
	struct ibv_srq *srq = make_srq();
	uint32_t qpn = END(.srq = srq)->qpn;
	int error = ibv_destroy_srq(srq);

	blame(__func__, qpn, 0, "0x%x", qpn);
	drop_ends();
	if (healthy && error)
		return ibv_destroy_srq(srq);
	pd = NULL;
	return error;
}

static int destroy_channel(void)
{
	struct end *end = END(.channel = true);
	int error = ibv_destroy_comp_channel(end->channel);

	blame(__func__, 0, 0, "CQ");
	MUST(error);
	if (healthy)
		return 0; /* drop_ends() tries again. */
	end->channel = NULL;
	return error;
}

static int destroy_member(void)
{
	static const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 0x42 } };
	struct end *end = END(.type = IBV_QPT_UD);
	int error;

	bring_up(end, IBV_QPS_RTS);
	MUST(!ibv_attach_mcast(end->qp, &group, 0));
	blame(__func__, end->qpn, 0, "multicast");
	MUST(error = ibv_destroy_qp(end->qp));
	if (healthy)
		return ibv_detach_mcast(end->qp, &group, 0);
	end->qp = NULL;
	end->cq = NULL;
	pd = NULL;
	return error;
}

const struct mistake busy_mistakes[] = {
	{ "pd-busy", free_pd_of_regions, EBUSY, REFUSED(ibv_dealloc_pd) },
	{ "pd-busy-qp", free_pd, EBUSY, REFUSED(ibv_dealloc_pd) },
	{ "pd-busy-srq", free_pd, EBUSY, REFUSED(ibv_dealloc_pd) },
	{ "pd-busy-ah", free_pd, EBUSY, REFUSED(ibv_dealloc_pd) },
	{ "pd-busy-mw", free_pd, EBUSY, REFUSED(ibv_dealloc_pd) },
	{ "cq-busy", destroy_cq, EBUSY, REFUSED(ibv_destroy_cq) },
	{ "srq-busy", destroy_srq, EBUSY, REFUSED(ibv_destroy_srq) },
	{ "channel-busy", destroy_channel, EBUSY, REFUSED(ibv_destroy_comp_channel) },
	{ "qp-busy-multicast", destroy_member, EBUSY, REFUSED(ibv_destroy_qp) },
	{ 0 },
};
