/* CQs, both ways to poll them, and what each poll shows about requests that have not completed. */
#pragma once

#include "verbs/device.h"

int traced_poll_cq(struct ibv_cq *verbs, int wanted, struct ibv_wc *completions);
int traced_req_notify_cq(struct ibv_cq *verbs, int solicited_only);
struct ibv_cq_ex *traced_create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);

/* One way to make an extended CQ, with its other arguments. */
struct cq_order {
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

void cqs_close(const struct context *context);
