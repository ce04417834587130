/* Memory windows. Each covers the whole of its region: Soft-RoCE checks only the region's bounds.
 */
#include "cases.h"
#include "ends.h"

static struct end *make_owner(struct end *peer, enum ibv_mw_type type)
{
	struct end *owner = END(.access = making("mw-no-bind-access") ? 0 : IBV_ACCESS_MW_BIND);

	MUST(owner->mw = ibv_alloc_mw(pd, type));
	join(peer, owner);
	return owner;
}

static int bind_window(struct end *owner, unsigned access)
{
	struct ibv_mw_bind_info info = { owner->mr, (uintptr_t)owner->buffer, owner->bytes,
					 access };
	struct ibv_mw *mw = owner->mw;
	struct ibv_send_wr *bad, request = { .opcode = IBV_WR_BIND_MW,
					     .send_flags = IBV_SEND_SIGNALED,
					     .bind_mw = { mw, ibv_inc_rkey(mw->rkey), info } };

	if (mw->type == IBV_MW_TYPE_1) {
		MUST(!ibv_bind_mw(owner->qp, mw,
				  &(struct ibv_mw_bind){ 0, IBV_SEND_SIGNALED, info }));
	} else {
		MUST(!ibv_post_send(owner->qp, &request, &bad));
		mw->rkey = request.bind_mw.rkey; /* For type 2, that is left to the program. */
	}
	return reap(owner);
}

static int write_through(struct end *a, struct end *owner, uint32_t key, size_t offset)
{
	blame(is("mw-unbound") ? "make_owner" : "bind_window", a->qpn, key, "0x%x window", key);
	return perform(a, a_write((struct target){ (uintptr_t)owner->buffer + offset, key }), 512);
}

/* The key worked once. The twins use the key of a new binding. */
static int use_old_key(void)
{
	struct end *a = END(0),
		   *b = make_owner(a, is("mw-rebound") ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);
	struct ibv_send_wr invalidate = a_send();
	uint32_t key;

	MUST(!bind_window(b, IBV_ACCESS_REMOTE_WRITE));
	invalidate.invalidate_rkey = key = b->mw->rkey;
	MUST(!write_through(a, b, key, 0));
	if (is("mw-stale")) {
		invalidate.opcode = IBV_WR_LOCAL_INV;
		MUST(!perform(b, invalidate, 0));
	} else if (is("mw-send-invalidated")) {
		invalidate.opcode = IBV_WR_SEND_WITH_INV;
		post_receive(b, 64);
		MUST(!perform(a, invalidate, 64) && !reap(b));
	}
	if (healthy || is("mw-rebound"))
		MUST(!bind_window(b, IBV_ACCESS_REMOTE_WRITE));
	return write_through(a, b, healthy ? b->mw->rkey : key, 0);
}

static int misuse_window(void)
{
	struct end *a = END(0), *b = make_owner(a, IBV_MW_TYPE_2);
	unsigned access = making("mw-access") ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
	int status = making("mw-unbound") ? 0 : bind_window(b, access);
	uint32_t key = b->mw->rkey;

	if (status) {
		blame("bind_window", b->qpn, b->mr->lkey, "IBV_ACCESS_MW_BIND");
		return status;
	}
	status = write_through(a, b, key, b->bytes - 512 + (making("mw-range") ? 100 : 0));
	if (is("mw-range"))
		blame("bind_window", a->qpn, key, "0x%x 100", key);
	else if (is("mw-access"))
		blame("bind_window", a->qpn, key, "0x%x IBV_ACCESS_REMOTE_WRITE", key);
	return status;
}

/* Soft-RoCE gives EINVAL, where the man page has EBUSY. The twin frees the window, and retries. */
static int deregister_under_window(void)
{
	struct end *owner = make_owner(END(0), IBV_MW_TYPE_1);
	int error;

	MUST(!bind_window(owner, IBV_ACCESS_REMOTE_WRITE));
	blame(__func__, 0, owner->mw->rkey, "window 0x%x 0x%x", owner->mw->rkey, owner->mr->lkey);
	MUST(error = ibv_dereg_mr(owner->mr));
	if (healthy)
		return 0; /* drop_ends() does both. */
	owner->mr = NULL;
	pd = NULL;
	return error;
}

const struct mistake window_mistakes[] = {
	{ "mw-stale", use_old_key, IBV_WC_REM_ACCESS_ERR, "stale-key", NULL },
	{ "mw-rebound", use_old_key, IBV_WC_REM_ACCESS_ERR, "stale-key", NULL },
	{ "mw-send-invalidated", use_old_key, IBV_WC_REM_ACCESS_ERR, "stale-key", NULL },
	{ "mw-unbound", misuse_window, IBV_WC_REM_ACCESS_ERR, "stale-key", NULL },
	{ "mw-range", misuse_window, IBV_WC_REM_ACCESS_ERR, "out-of-range", NULL },
	{ "mw-access", misuse_window, IBV_WC_REM_ACCESS_ERR, "access-denied", NULL },
	/* Soft-RoCE flushes the bind, where the specification has IBV_WC_MW_BIND_ERR. */
	{ "mw-no-bind-access", misuse_window, IBV_WC_WR_FLUSH_ERR, "access-denied", NULL },
	{ "mr-busy-mw", deregister_under_window, EINVAL, REFUSED(ibv_dereg_mr) },
	{ 0 },
};
