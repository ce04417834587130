/* A UCX context with one worker and one endpoint. */
#pragma once

#include <stdbool.h>
#include <ucp/api/ucp.h>

struct ucx_end {
	ucp_context_h context;
	ucp_worker_h worker;
	ucp_ep_h ep;
	void (*when_idle)(void); /* Optional. It runs after each poll that found nothing. */
	ucs_status_t failure;	 /* What the endpoint's error handler was told. */
};

extern const ucp_request_param_t no_parameters;

void ucx_open(struct ucx_end *end, uint64_t features);
/* Without an error handler, UCX aborts at the first error. */
void ucx_connect(struct ucx_end *end, const void *address, bool with_handler);
ucp_mem_h ucx_map(const struct ucx_end *end, void *buffer, size_t size);
void ucx_progress(const struct ucx_end *end);
ucs_status_t ucx_await(const struct ucx_end *end, ucs_status_ptr_t request);
ucs_status_t ucx_flush(const struct ucx_end *end);
void ucx_close(struct ucx_end *end);
