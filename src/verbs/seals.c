#include "verbs/seals.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/regions.h"
#include "verbs/srq.h"
#include "verbs/unwinding.h"

enum { CHUNK = 4096, MOST_RECEIVES = 4096, BURST = 100 };
#define INTERVAL (250 * NS_PER_MS)

atomic_bool has_seals;

/* Through the kernel, because another thread may be unmapping it. */
static bool copy_in(void *to, uint64_t address, size_t length)
{
	KEEP_ERRNO;
	const struct iovec here = { to, length }, there = { (void *)(uintptr_t)address, length };
	long copied = syscall(SYS_process_vm_readv, getpid(), &here, 1, &there, 1, 0);

	if (copied < 0 && errno != EFAULT)
		note(NOTE_NO_BUFFER_CHECK);
	return copied == (long)length;
}

static uint32_t hash_more(uint32_t hash, const uint64_t *words, size_t count)
{
	uint64_t mixed = hash;

	for (size_t i = 0; i < count; i++)
		mixed = (mixed ^ mixed >> 29 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint32_t)(mixed >> 32 ^ mixed);
}

static uint64_t slice_size(const struct request *request)
{
	return (request->total + SLICES - 1) / SLICES;
}

/* False if some of it is not the host's ordinary memory, or has gone. */
static bool hash_message(const struct queue *sends, const struct request *request,
			 uint32_t hashes[SLICES])
{
	uint64_t words[CHUNK / sizeof(uint64_t)], slice = slice_size(request), at = 0;
	size_t count;
	const struct ibv_sge *sges = queue_sges(sends, request, &count);

	memset(hashes, 0, SLICES * sizeof(*hashes));
	for (size_t i = 0; i < count; i++) {
		uint64_t address = host_address_of(sends->device, &sges[i]);

		for (uint64_t left = sges[i].length; left;) {
			size_t length = (size_t)min_u64(min_u64(left, CHUNK), slice - at % slice);
			size_t whole = (length + sizeof(*words) - 1) / sizeof(*words);

			words[whole - 1] = 0;
			if (!address || !copy_in(words, address, length))
				return false;
			hashes[at / slice] = hash_more(hashes[at / slice], words, whole);
			at += length;
			address += length;
			left -= length;
		}
	}
	return true;
}

static bool overlap(const struct ibv_sge *a, const struct ibv_sge *b)
{
	return a->addr < b->addr + b->length && b->addr < a->addr + a->length;
}

/* A ping-pong often receives its answer into what it sent, so the NIC itself changes that. */
static bool is_also_received_into(struct qp *qp, const struct request *request)
{
	struct srq *srq = qp->srq;
	struct queue *receives = srq ? &srq->receives : &qp->receives;
	bool found = false;

	if (!lock_take(&receives->polling))
		return true;
	uint64_t head = load_relaxed(&receives->head);
	uint64_t tail = receives->requests ? load_acquire(&receives->tail) : 0;
	for (uint64_t i = head; i < min_u64(tail, head + MOST_RECEIVES); i++)
		found |= overlap(&queue_at(receives, i)->sge, &request->sge);
	lock_drop(&receives->polling);
	return found;
}

static bool reads_its_buffer(const struct request *request)
{
	return request->sges && request->total &&
	       (takes_receive(request) || request->opcode == IBV_WR_RDMA_WRITE);
}

void seals_set(struct qp *qp)
{
	struct queue *sends = &qp->sends;
	uint64_t stack = 0;

	store_relaxed(&has_seals, true);
	for (uint64_t i = load_relaxed(&sends->tail); i < sends->written; i++) {
		const struct request *request = queue_at(sends, i);
		struct seal *seal = &sends->seals[i & sends->mask];

		seal->is_set =
			reads_its_buffer(request) && hash_message(sends, request, seal->hashes);
		if (seal->is_set && !stack)
			stack = stack_in_any_context();
		seal->stack = stack;
	}
}

static void check(struct qp *qp, const struct request *request, const struct seal *seal)
{
	const struct queue *sends = &qp->sends;
	uint32_t hashes[SLICES];
	uint64_t first = SLICES, end = 0;

	if (!hash_message(sends, request, hashes))
		return;
	for (uint64_t i = 0; i < SLICES; i++) {
		if (hashes[i] != seal->hashes[i]) {
			first = min_u64(first, i);
			end = i + 1;
		}
	}
	if (!end)
		return;
	const struct verbs_buffer_changed change = {
		.also_received = is_also_received_into(qp, request),
		.dev = sends->device->name,
		.qpn = sends->qpn,
		.wr_id = request->wr_id,
		.opcode = request->opcode,
		.signalled = request->signalled,
		.lkey = request->sge.lkey,
		.addr = request->sge.addr,
		.total = request->total,
		.from = first * slice_size(request),
		.to = min_u64(end * slice_size(request), request->total),
		.posted = request->posted,
		.stack = seal->stack
	};

	if (change.also_received && !qp->doubtful_change.total)
		qp->doubtful_change = change;
	if (!change.also_received &&
	    ration_allows(&qp->changed_buffers, BURST, INTERVAL, rdmatrace_clock()))
		trace_verbs_buffer_changed(&change);
}

static void check_range(struct qp *qp, uint64_t first, uint64_t end)
{
	struct queue *sends = &qp->sends;

	for (uint64_t i = first; i < end; i++) {
		struct seal *seal = &sends->seals[i & sends->mask];

		if (seal->is_set && queue_at(sends, i)->is_live)
			check(qp, queue_at(sends, i), seal);
		seal->is_set = false;
	}
}

void seals_break(struct qp *qp, uint64_t index)
{
	check_range(qp, qp->unordered ? index : load_relaxed(&qp->sends.head), index + 1);
}

void seals_break_all(struct qp *qp)
{
	struct queue *sends = &qp->sends;

	if (!queue_lock(sends, &sends->polling))
		return;
	if (sends->requests && sends->seals)
		check_range(qp, load_relaxed(&sends->head), load_acquire(&sends->tail));
	qp->doubtful_change.total = 0;
	lock_drop(&sends->polling);
}

void seals_settle(struct qp *qp)
{
	if (!lock_try(&qp->sends.polling))
		return;
	if (qp->sends.seals && qp->doubtful_change.total)
		trace_verbs_buffer_changed(&qp->doubtful_change);
	qp->doubtful_change.total = 0;
	lock_drop(&qp->sends.polling);
}
