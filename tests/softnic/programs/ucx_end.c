#include "ucx_end.h"

#include "support.h"

const ucp_request_param_t no_parameters;

void ucx_open(struct ucx_end *end, uint64_t features)
{
	ucp_params_t wanted = { .field_mask = UCP_PARAM_FIELD_FEATURES, .features = features };

	MUST(ucp_init(&wanted, NULL, &end->context) == UCS_OK);
	MUST(ucp_worker_create(end->context, &(ucp_worker_params_t){ 0 }, &end->worker) == UCS_OK);
}

static void note_failure(void *end, ucp_ep_h ep, ucs_status_t status)
{
	(void)ep;
	((struct ucx_end *)end)->failure = status;
}

void ucx_connect(struct ucx_end *end, const void *address, bool with_handler)
{
	ucp_ep_params_t peer = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
				 .address = address };

	if (with_handler) {
		peer.field_mask |=
			UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
		peer.err_mode = UCP_ERR_HANDLING_MODE_PEER;
		peer.err_handler = (ucp_err_handler_t){ note_failure, end };
	}
	MUST(ucp_ep_create(end->worker, &peer, &end->ep) == UCS_OK);
}

ucp_mem_h ucx_map(const struct ucx_end *end, void *buffer, size_t size)
{
	ucp_mem_map_params_t range = {
		.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
		.address = buffer,
		.length = size,
	};
	ucp_mem_h memory;

	MUST(ucp_mem_map(end->context, &range, &memory) == UCS_OK);
	return memory;
}

void ucx_progress(const struct ucx_end *end)
{
	if (!ucp_worker_progress(end->worker) && end->when_idle)
		end->when_idle();
}

ucs_status_t ucx_await(const struct ucx_end *end, ucs_status_ptr_t request)
{
	ucs_status_t status;

	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
		ucx_progress(end);
	ucp_request_free(request);
	return status;
}

ucs_status_t ucx_flush(const struct ucx_end *end)
{
	return ucx_await(end, ucp_ep_flush_nbx(end->ep, &no_parameters));
}

void ucx_close(struct ucx_end *end)
{
	ucp_worker_destroy(end->worker);
	ucp_cleanup(end->context);
}
