#include "standin.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#undef ibv_reg_mr
#undef ibv_reg_mr_iova
#undef ibv_query_port

enum { CQ_SIZE = 4096, MAX_BATCH = 64 };

struct cq {
	struct ibv_cq_ex verbs;
	pthread_mutex_t lock;
	atomic_uint head, tail;
	struct ibv_wc ring[CQ_SIZE], current;
	uint64_t due[CQ_SIZE];
};

struct qp {
	struct ibv_qp_ex verbs;
	bool signals_all;
	struct {
		uint64_t wr_id;
		unsigned flags;
	} batch[MAX_BATCH];
	int batched;
};

/* The current folder serves as its folder in sysfs. */
static struct ibv_device device = { .name = "standin0", .ibdev_path = "." };
static atomic_uint last_number = 0x100, last_handle;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void standin_complete(struct ibv_cq *verbs, struct ibv_wc completion)
{
	struct cq *cq = (struct cq *)verbs;

	pthread_mutex_lock(&cq->lock);
	cq->ring[cq->tail % CQ_SIZE] = completion;
	cq->due[cq->tail % CQ_SIZE] = completion.wr_id & COMPLETE_LATE ? now() + 40000000 : 0;
	cq->tail++;
	pthread_mutex_unlock(&cq->lock);
}

static void take(struct ibv_qp *qp, uint64_t wr_id, unsigned flags, bool is_receive)
{
	enum ibv_wc_status status = (enum ibv_wc_status)(wr_id >> 56);
	bool signalled =
		is_receive || ((struct qp *)qp)->signals_all || (flags & IBV_SEND_SIGNALED);

	if (wr_id & INTERRUPT)
		raise(SIGUSR2);
	if ((wr_id & (NEVER_COMPLETE | INTERRUPT)) || !(signalled || status))
		return;
	/* The opcode of a failure is not valid, so here it misleads. */
	standin_complete(
		is_receive ? qp->recv_cq : qp->send_cq,
		(struct ibv_wc){ .wr_id = wr_id,
				 .status = status,
				 .vendor_err = status ? 0x88 : 0,
				 .opcode = is_receive == !status ? IBV_WC_RECV : IBV_WC_SEND,
				 .qp_num = qp->qp_num });
}

static bool accepts(uint64_t wr_id, int sges, int taken)
{
	return !(wr_id & REFUSE) && (unsigned)sges <= STANDIN_MAX_SGES && taken < STANDIN_MAX_CHAIN;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	for (int taken = 0; wr && accepts(wr->wr_id, wr->num_sge, taken++); wr = wr->next)
		take(qp, wr->wr_id, wr->send_flags, false);
	*bad = wr;
	return wr ? ENOMEM : 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	for (int taken = 0; wr && accepts(wr->wr_id, wr->num_sge, taken++); wr = wr->next)
		take(qp, wr->wr_id, 0, true);
	*bad = wr;
	return wr ? ENOMEM : 0;
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	for (int taken = 0; wr && accepts(wr->wr_id, wr->num_sge, taken++); wr = wr->next)
		continue;
	*bad = wr;
	return wr ? ENOMEM : 0;
}

__attribute__((noinline)) static int poll_ring(struct cq *cq, int wanted, struct ibv_wc *out)
{
	int count = 0;

	pthread_mutex_lock(&cq->lock);
	for (; count < wanted && cq->head != cq->tail; cq->head++) {
		if (cq->due[cq->head % CQ_SIZE] && cq->due[cq->head % CQ_SIZE] > now())
			break;
		out[count++] = cq->ring[cq->head % CQ_SIZE];
	}
	pthread_mutex_unlock(&cq->lock);
	return count;
}

static int poll_cq(struct ibv_cq *verbs, int wanted, struct ibv_wc *out)
{
	struct cq *cq = (struct cq *)verbs;

	return cq->head == cq->tail ? 0 : poll_ring(cq, wanted, out);
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	return 0;
}

static int next_poll(struct ibv_cq_ex *verbs)
{
	struct cq *cq = (struct cq *)verbs;

	if (!poll_cq((struct ibv_cq *)verbs, 1, &cq->current))
		return ENOENT;
	verbs->wr_id = cq->current.wr_id;
	verbs->status = cq->current.status;
	return 0;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	return next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *cq)
{
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
	return ((struct cq *)cq)->current.opcode;
}

static uint32_t read_qp_num(struct ibv_cq_ex *cq)
{
	return ((struct cq *)cq)->current.qp_num;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *cq)
{
	return ((struct cq *)cq)->current.vendor_err;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct cq *cq = calloc(1, sizeof(*cq));

	pthread_mutex_init(&cq->lock, NULL);
	attr->cqe = CQ_SIZE;
	cq->verbs = (struct ibv_cq_ex){
		.context = context,
		.start_poll = start_poll,
		.next_poll = next_poll,
		.end_poll = end_poll,
		.read_opcode = read_opcode,
		.read_vendor_err = read_vendor_err,
		.read_qp_num = attr->wc_flags & IBV_WC_EX_WITH_QP_NUM ? read_qp_num : NULL,
	};
	return &cq->verbs;
}

static struct ibv_cq_ex *create_vendors_cq(struct ibv_context *context,
					   struct ibv_cq_init_attr_ex *attr)
{
	if (!(attr->wc_flags & IBV_WC_EX_WITH_QP_NUM))
		return create_cq_ex(context, attr);
	errno = EOPNOTSUPP;
	return NULL;
}

struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				   void *own)
{
	return create_vendors_cq(context, attr);
}

struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				  void *own, uint32_t size)
{
	return create_vendors_cq(context, attr);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	return (struct ibv_cq *)create_cq_ex(context, &(struct ibv_cq_init_attr_ex){ 0 });
}

/* The channel's descriptor gives the address of each CQ that has an event. */
int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	return read(channel->fd, cq, sizeof(void *)) > 0 ? 0 : -1;
}

static void wr_start(struct ibv_qp_ex *qp)
{
	((struct qp *)qp)->batched = 0;
}

static void wr_send(struct ibv_qp_ex *verbs)
{
	struct qp *qp = (struct qp *)verbs;

	qp->batch[qp->batched].wr_id = verbs->wr_id;
	qp->batch[qp->batched++].flags = verbs->wr_flags;
}

static void wr_rdma_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr)
{
	wr_send(qp);
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *list)
{
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				    const struct ibv_data_buf *list)
{
}

static int wr_complete(struct ibv_qp_ex *verbs)
{
	struct qp *qp = (struct qp *)verbs;

	if (verbs->wr_id & REFUSE)
		return EINVAL;
	for (int i = 0; i < qp->batched; i++)
		take(&verbs->qp_base, qp->batch[i].wr_id, qp->batch[i].flags, false);
	return 0;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, const struct ibv_qp_init_attr *attr)
{
	struct qp *qp = calloc(1, sizeof(*qp));

	qp->signals_all = attr->sq_sig_all;
	qp->verbs = (struct ibv_qp_ex){
		.qp_base = { .context = pd->context,
			     .pd = pd,
			     .send_cq = attr->send_cq,
			     .recv_cq = attr->recv_cq,
			     .srq = attr->srq,
			     .qp_type = attr->qp_type,
			     .qp_num = ++last_number },
		.wr_start = wr_start,
		.wr_abort = wr_start,
		.wr_complete = wr_complete,
		.wr_send = wr_send,
		.wr_rdma_write = wr_rdma_write,
		.wr_set_sge = wr_set_sge,
		.wr_set_sge_list = wr_set_sge_list,
		.wr_set_inline_data_list = wr_set_inline_data_list,
	};
	return &qp->verbs.qp_base;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	return create_qp(pd, qp_init_attr);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	return create_qp(attr->pd, (struct ibv_qp_init_attr *)attr);
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	return (struct ibv_qp_ex *)qp;
}

int mlx5dv_devx_qp_modify(struct ibv_qp *qp, const void *in, size_t inlen, void *out, size_t outlen)
{
	ibv_qp_to_qp_ex(qp)->wr_complete = wr_complete;
	return 0;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	if (attr_mask & IBV_QP_STATE)
		qp->state = attr->qp_state;
	return mlx5dv_devx_qp_modify(qp, NULL, 0, NULL, 0);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	struct ibv_srq *srq = calloc(1, sizeof(*srq));

	srq->context = pd->context;
	srq->pd = pd;
	return srq;
}

static struct ibv_mr *new_mr(struct ibv_pd *pd, size_t length)
{
	if (length == REFUSED_LENGTH) {
		errno = ENOMEM;
		return NULL;
	}
	struct ibv_mr *mr = malloc(sizeof(*mr));
	uint32_t key = ++last_number << 8;
	*mr = (struct ibv_mr){
		.context = pd->context, .pd = pd, .length = length, .lkey = key, .rkey = key + 1
	};
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned access)
{
	struct ibv_mr *mr = new_mr(pd, length);

	if (mr)
		mr->addr = addr;
	return mr;
}

/* As in libibverbs, each of these calls another form through the PLT. */
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, (unsigned)access);
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			       int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, iova, (unsigned)access);
}

struct ibv_mr *standin_reg_buf_mr(struct ibv_pd *pd, void *buffer, void *addr, size_t length,
				  int access)
{
	return standin_reg_mr_ex(pd,
				 &(struct standin_mr_request){ length, access, 2, .addr = addr });
}

struct ibv_mr *standin_reg_mr_ex(struct ibv_pd *pd, struct standin_mr_request *request)
{
	return new_mr(pd, request->length);
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access)
{
	return new_mr(pd, length);
}

static struct ibv_mr *reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned access)
{
	return new_mr(pd, length);
}

/* The old twin takes other structures: here, none at all. */
__asm__(".symver old_reg_dmabuf_mr, ibv_reg_dmabuf_mr@IBVERBS_1.0");
int old_reg_dmabuf_mr(void)
{
	return 10;
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	if (access && !(flags & IBV_REREG_MR_CHANGE_ACCESS)) {
		errno = EINVAL;
		return IBV_REREG_MR_ERR_INPUT;
	}
	mr->lkey += 2;
	mr->rkey += 2;
	return 0;
}

static int release(void *object)
{
	free(object);
	return 0;
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	return mr->length == BUSY_LENGTH ? EBUSY : release(mr);
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	return release(qp);
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return release(cq);
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
	return release(srq);
}

int ibv_close_device(struct ibv_context *context)
{
	return release(verbs_get_ctx(context));
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));

	pd->context = context;
	pd->handle = ++last_handle;
	return pd;
}

struct ibv_pd *ibv_import_pd(struct ibv_context *context, uint32_t pd_handle)
{
	struct ibv_pd *pd = ibv_alloc_pd(context);

	pd->handle = pd_handle;
	return pd;
}

void ibv_unimport_pd(struct ibv_pd *pd)
{
	free(pd);
}

static struct ibv_mr *alloc_null_mr(struct ibv_pd *pd)
{
	return new_mr(pd, SIZE_MAX);
}

static struct ibv_pd *alloc_parent_domain(struct ibv_context *context,
					  struct ibv_parent_domain_init_attr *attr)
{
	return ibv_alloc_pd(context);
}

struct ibv_context *standin_open_unseen(void)
{
	struct verbs_context *extended = malloc(sizeof(*extended));

	*extended = (struct verbs_context){
		.create_cq_ex = create_cq_ex,
		.create_qp_ex = create_qp_ex,
		.reg_dm_mr = reg_dm_mr,
		.alloc_null_mr = alloc_null_mr,
		.alloc_parent_domain = alloc_parent_domain,
		.sz = sizeof(*extended),
		.context = { .device = &device,
			     .abi_compat = __VERBS_ABI_IS_EXTENDED,
			     .ops = { .post_send = post_send,
				      .post_recv = post_recv,
				      .post_srq_recv = post_srq_recv,
				      .poll_cq = poll_cq,
				      .req_notify_cq = req_notify_cq } },
	};
	return &extended->context;
}

struct ibv_context *ibv_open_device(struct ibv_device *ignored)
{
	return standin_open_unseen();
}

int efadv_query_cq(struct ibv_cq *cq, void *attr, uint32_t size)
{
	return size ? 0 : EINVAL;
}

struct ibv_context *mlx5dv_open_device(struct ibv_device *ignored, void *attr)
{
	return standin_open_unseen();
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	device_attr->max_mr = STANDIN_MAX_MR;
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	((struct ibv_port_attr *)port_attr)->lid = 7;
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index, union ibv_gid *gid)
{
	*gid = (union ibv_gid){ .raw = { 0xfe, 0x80, [15] = 1 } };
	return 0;
}

/* The caller says which event it wants. */
int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	return 0;
}
