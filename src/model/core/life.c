#include "model/core/life.h"

#include <inttypes.h>

#include "base/units.h"

void object_describe(struct buf *out, const struct object *object)
{
	size_t start = out->length;

	if (object->has & HAS_KEY)
		buf_addf(out, "key 0x%x, ", object->key);
	if (object->has & HAS_MR)
		buf_addf(out, "mr %" PRIu64 ", ", object->mr);
	if (object->has & HAS_MR_POINTER)
		buf_addf(out, "mr 0x%" PRIx64 ", ", object->mr);
	if (object->has & HAS_QPN)
		buf_addf(out, "QP 0x%x, ", object->qpn);
	if (object->has & HAS_ADDR && !(object->has & HAS_KEY))
		buf_addf(out, "address 0x%" PRIx64 ", ", object->addr);
	if (object->has & HAS_LEN)
		buf_addf(out, "%s, ", show_bytes(object->len).text);
	if (object->device)
		buf_addf(out, "on %s, ", object->device);
	if (object->host && object->has & HAS_PID)
		buf_addf(out, "process %d of %s, ", object->pid, object->host);
	else if (object->host)
		buf_addf(out, "host %s, ", object->host);
	if (object->peer)
		buf_addf(out, "peer %s, ", object->peer);
	if (object->has & HAS_RANK)
		buf_addf(out, "rank %u, ", object->rank);
	if (out->length > start)
		out->length -= 2;
}
