/* CQs: their lives in cq.c, both ways to poll them in poll.c, and their events in channel.c. */
#pragma once

#include "verbs/device.h"
#include "verbs/vigil.h"

struct cq {
	struct pooled pooled;
	struct entry entry;
	int (*poll)(struct ibv_cq *, int, struct ibv_wc *);
	_Atomic uint64_t empty_at; /* The last empty poll since the CQ was armed, or 0. */
	_Atomic uint64_t empty_before_arming, armed_at, waited_from, waited_until;
	const struct context *_Atomic context; /* NULL while the record is free. */
	_Atomic uint32_t size;
	struct vigil vigil;

	/* Copies, which a thread may read while another destroys the CQ. */
	_Atomic int async_fd, channel_fd;
	struct entry by_channel;
	atomic_bool shares_channel, is_inherited, serves_connections;
	atomic_bool is_exposed; /* The program has the address of its ring. */
	_Atomic uint32_t armings, events_taken, async_taken;
	struct ibv_cq_ex provider;
};

extern struct table cqs;

static inline struct cq *cq_of(const void *verbs)
{
	return table_get(&cqs, (uintptr_t)verbs, struct cq, entry);
}

/* Found again from the record, so that an empty poll has less to keep across its call. */
static inline struct ibv_cq *cq_verbs(const struct cq *cq)
{
	return (void *)(uintptr_t)load_relaxed(&cq->entry.key);
}

static inline uint64_t cq_empty_at(const struct cq *cq)
{
	return max_u64(load_relaxed(&cq->empty_at), load_relaxed(&cq->empty_before_arming));
}

/* NULL unless exactly one CQ has used this channel. */
struct cq *cq_alone_on(const struct ibv_comp_channel *channel);
/* A QP that is not for datagrams completes there. It takes NULL too. */
void cq_serves_connection(const struct ibv_cq *verbs);

/* The program has read the async event of this CQ. */
void cq_failed(const struct ibv_cq *verbs);

/* For an extended CQ whose completions name their QP. */
void patch_polls(struct cq *cq, struct ibv_cq_ex *verbs);

int traced_poll_cq(struct ibv_cq *verbs, int wanted, struct ibv_wc *completions);
int traced_req_notify_cq(struct ibv_cq *verbs, int solicited_only);
struct ibv_cq_ex *traced_create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);

/* One way to make an extended CQ, with its other arguments. */
struct cq_order {
	const char *call_name;
	struct ibv_cq_ex *(*create)(const struct cq_order *order, struct ibv_cq_init_attr_ex *attr);
	struct ibv_context *verbs;
	void *vendor_attr;
	uint32_t vendor_size;
};

/* Asks also for the QP's number in each completion, and tries again without if that is refused. */
struct ibv_cq_ex *cq_create_extended(const struct cq_order *order,
				     struct ibv_cq_init_attr_ex *attr);

struct poll;
/* What the polls so far have shown. False if the CQ is not followed. */
bool cq_last_poll(const struct ibv_cq *verbs, struct poll *poll);

/* Writes the signs of a context's CQs, or with NULL of all. */
void cqs_take_stock(const struct context *context);
void cqs_disown(void);
void cqs_close(const struct context *context);
