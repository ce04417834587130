#include "mlx5/summary.h"

#include <arpa/inet.h>

#include "mlx5/bytes.h"
#include "schema/mlx5.h"

/* The vendor syndromes of a receive that was given up half way. Its sender tries again. */
enum { ABORTED_BY_PAGE_FAULT = 0x93, ABORTED_BY_SEQUENCE = 0x99 };

static const char *name_device(struct ring_view *view)
{
	view->dev[sizeof(view->qp->dev)] = '\0';
	return memcpy(view->dev, view->qp->dev, sizeof(view->qp->dev));
}

static const char *name_gid(struct ring_view *view, const struct dc_target *to)
{
	static const uint8_t none[GID_BYTES];

	if (!memcmp(to->gid, none, sizeof(none)))
		return "-";
	return inet_ntop(AF_INET6, to->gid, view->gid, sizeof(view->gid));
}

struct ring_summary ring_summarise(struct ring_view *view)
{
	static const struct send_counts none;
	/* The tracer counts such a QP's requests one by one. */
	const struct send_counts *counts = view->counts.verbs_posts ? &none : &view->counts;

	return (struct ring_summary){ .proc = view->pid,
				      .dev = name_device(view),
				      .qpn = view->qp->qpn,
				      .since = view->counts.since,
				      .requests = counts->requests,
				      .bytes = counts->bytes,
				      .messages = counts->messages,
				      .first_message = counts->first_message,
				      .last_message = counts->last_message,
				      .unread = -1,
				      .dest_qpn = counts->to.qpn,
				      .dest_lid = counts->to.lid,
				      .dest_gid = name_gid(view, &counts->to),
				      .many_peers = counts->has_many_peers,
				      .estimated = counts->is_estimated };
}

enum trouble trouble_of(const struct cqe *cqe)
{
	uint32_t status = mlx5_status_of(cqe->syndrome);

	if (cqe->kind != CQE_SEND_ERROR && cqe->kind != CQE_RECEIVE_ERROR)
		return 0;
	if (status == WC_FLUSH)
		return TROUBLE_OF_FLUSH;
	if (cqe->kind == CQE_SEND_ERROR)
		return TROUBLE_OF_SEND;
	if (status == WC_REMOTE_ABORT && (cqe->vendor_syndrome == ABORTED_BY_PAGE_FAULT ||
					  cqe->vendor_syndrome == ABORTED_BY_SEQUENCE))
		return 0;
	return TROUBLE_OF_RECEIVE;
}

static void set_buffer(struct ring_request_summary *request, const struct data_segment *segment)
{
	request->lkey = segment->lkey;
	request->addr = segment->address;
	request->length = segment->length;
}

static struct ring_request_summary describe(struct ring_view *view, const struct wqe *wqe)
{
	const struct dc_target to = view->qp->type == QPT_DCI ? wqe->to : (struct dc_target){ 0 };
	struct ring_request_summary request = { .proc = view->pid,
						.dev = name_device(view),
						.qpn = view->qp->qpn,
						.since = view->counts.since,
						.index = wqe->index,
						.opcode = wqe->opcode,
						.total = wqe->total,
						.sges = wqe->sges,
						.rkey = wqe->rkey,
						.remote_addr = wqe->remote_address,
						.dest_qpn = to.qpn,
						.dest_lid = to.lid,
						.dest_gid = name_gid(view, &to),
						.signalled = wqe->is_signalled };

	if (wqe->sges)
		set_buffer(&request, &wqe->segments[0]);
	return request;
}

static bool is_in_last_batch(const struct send_counts *counts, uint16_t index)
{
	return (uint16_t)(index - counts->batch_start) <
	       (uint16_t)(counts->cursor - counts->batch_start);
}

struct ring_request_summary ring_describe_outstanding(struct ring_view *view, const struct wqe *wqe)
{
	struct ring_request_summary request = describe(view, wqe);
	const struct send_counts *counts = &view->counts;

	request.reason = REQUEST_OUTSTANDING;
	request.posted = is_in_last_batch(counts, wqe->index) || !counts->batch_after
				 ? counts->last_post
				 : counts->batch_after;
	return request;
}

static bool read_receive(const struct ring_view *view, uint16_t index, struct wqe *wqe)
{
	const struct receive_layout *ring = &view->qp->receives;
	/* An SRQ's WQE starts with its link to the next. */
	size_t link = ring->is_shared ? SEGMENT_BYTES : 0;
	static uint8_t bytes[MOST_SEGMENTS * SEGMENT_BYTES];
	size_t size = min_u64(elapsed(link, ring->stride), sizeof(bytes));
	uint64_t slot = ring->entries ? index & (ring->entries - 1) : index;

	if (!ring->buffer ||
	    !peek(view->task, ring->buffer + slot * ring->stride + link, bytes, size))
		return false;
	wqe_decode_receive(bytes, size, wqe);
	return true;
}

/* Returns a time before its post, or 0 if the ring does not have the WQE. */
static uint64_t read_failed(const struct ring_view *view, const struct cqe *cqe, struct wqe *wqe)
{
	const struct send_counts *counts = &view->counts;

	if (cqe->kind == CQE_RECEIVE_ERROR)
		return read_receive(view, cqe->index, wqe) ? counts->since : 0;
	if (!send_ring_read(view->task, view->qp, cqe->index, wqe))
		return 0;
	return max_u64(counts->since,
		       is_in_last_batch(counts, cqe->index) ? counts->batch_after : 0);
}

bool ring_describe_failure(struct ring_view *view, const struct cqe *cqe, request_writer *write,
			   void *context)
{
	uint32_t status = mlx5_status_of(cqe->syndrome);
	static struct wqe wqe;
	uint64_t posted = read_failed(view, cqe, &wqe);

	if (!posted) {
		memset(&wqe, 0, sizeof(wqe));
		wqe.opcode = cqe->kind == CQE_RECEIVE_ERROR ? OPCODE_RECEIVE : OPCODE_DRIVERS_OWN;
	}
	/* A flush says nothing of its request's keys. */
	if (status == WC_FLUSH)
		wqe.sges = 0;

	struct ring_request_summary request = describe(view, &wqe);

	request.index = cqe->index;
	request.status = status;
	request.vendor_err = cqe->vendor_syndrome;
	request.posted = posted;
	for (uint32_t i = 1; status == WC_LOCAL_PROTECTION && i < wqe.sges; i++) {
		struct ring_request_summary suspect = request;

		suspect.reason = REQUEST_SUSPECT;
		set_buffer(&suspect, &wqe.segments[i]);
		write(context, &suspect);
	}
	request.reason = REQUEST_FAILED;
	write(context, &request);
	return posted;
}
