/* CQs, both ways to poll them, and what each poll shows about requests that have not completed. */
#pragma once

#include "verbs/device.h"

int traced_poll_cq(struct ibv_cq *verbs, int wanted, struct ibv_wc *completions);
int traced_req_notify_cq(struct ibv_cq *verbs, int solicited_only);
struct ibv_cq_ex *traced_create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);

/* The attributes, asking also for the QP's number in each completion. */
struct ibv_cq_init_attr_ex cq_with_qp_numbers(const struct ibv_cq_init_attr_ex *attr);
/* Follows a CQ that was just created, if it is not NULL, and returns it. */
struct ibv_cq_ex *cq_follow_extended(struct ibv_cq_ex *verbs, bool has_qp_numbers);

struct poll;
/* What the polls so far have shown. False if the CQ is not followed. */
bool cq_last_poll(const struct ibv_cq *verbs, struct poll *poll);

void cqs_close(const struct context *context);
