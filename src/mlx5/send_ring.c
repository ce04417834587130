#include "mlx5/send_ring.h"

#include "mlx5/bytes.h"

enum { WINDOW_BLOCKS = 64, SAMPLE_BLOCKS = 32, MANY_LAPS = 8 };

/* A copy of a stretch of the ring, with its wrap undone. */
struct window {
	int32_t pid;
	const struct shared_qp *qp;
	uint16_t start;
	uint32_t blocks;
	bool has_failed;
	uint8_t bytes[WINDOW_BLOCKS * BLOCK_BYTES];
};

struct tally {
	uint64_t blocks, requests, bytes, messages;
};

struct walk {
	struct tally all, oldest;
	struct dc_target to;
	bool has_many_peers;
};

struct send_counts send_counts_load(const struct shared_qp *qp, uint64_t since)
{
	struct send_counts latest = { .since = since };

	for (size_t i = 0; i < RING_READERS; i++) {
		uint32_t version = qp->readers[i].version;
		struct send_counts copy = qp->readers[i].counts;

		atomic_thread_fence(memory_order_acquire);
		if (!(version & 1) && version == qp->readers[i].version && copy.since == since &&
		    copy.looked_at > latest.looked_at)
			latest = copy;
	}
	return latest;
}

void send_counts_store(struct shared_qp *qp, enum ring_reader reader,
		       const struct send_counts *counts)
{
	qp->readers[reader].version++;
	qp->readers[reader].counts = *counts;
	qp->readers[reader].version++;
}

static struct window *window_open(int32_t pid, const struct shared_qp *qp)
{
	static struct window only;
	struct window *window = &only;

	window->pid = pid;
	window->qp = qp;
	window->start = 0;
	window->blocks = 0;
	window->has_failed = false;
	return window;
}

/* NULL if those blocks cannot be read. */
static const uint8_t *window_show(struct window *window, uint16_t index, uint32_t blocks)
{
	const struct send_layout *ring = &window->qp->sends;
	size_t skipped = (uint16_t)(index - window->start);

	if (skipped + blocks <= window->blocks)
		return window->bytes + skipped * BLOCK_BYTES;

	size_t slot = index & (ring->blocks - 1), count = min_u64(WINDOW_BLOCKS, ring->blocks);
	size_t to_end = min_u64(count, ring->blocks - slot) * BLOCK_BYTES;
	size_t rest = count * BLOCK_BYTES - to_end;

	window->has_failed |=
		!peek(window->pid, ring->buffer + slot * BLOCK_BYTES, window->bytes, to_end) ||
		(rest && !peek(window->pid, ring->buffer, window->bytes + to_end, rest));
	window->start = index;
	window->blocks = window->has_failed ? 0 : (uint32_t)count;
	return blocks <= window->blocks ? window->bytes : NULL;
}

static bool window_read(struct window *window, uint16_t index, struct wqe *wqe)
{
	const uint8_t *bytes = window_show(window, index, 1);
	uint32_t blocks = bytes ? wqe_blocks(bytes, window->qp->qpn, index) : 0;

	bytes = blocks ? window_show(window, index, blocks) : NULL;
	/* A second copy may be of another WQE. */
	return bytes && wqe_blocks(bytes, window->qp->qpn, index) == blocks &&
	       wqe_decode_send(bytes, window->qp, wqe);
}

bool send_ring_read(int32_t pid, const struct shared_qp *qp, uint16_t index, struct wqe *wqe)
{
	return qp->sends.blocks && window_read(window_open(pid, qp), index, wqe);
}

bool send_ring_find_signalled(int32_t pid, const struct shared_qp *qp, uint16_t start, uint16_t end,
			      struct wqe *wqe)
{
	uint32_t length = (uint16_t)(end - start);
	struct window *window = window_open(pid, qp);

	for (uint32_t at = 0; length <= qp->sends.blocks && at < length; at += wqe->blocks) {
		if (!window_read(window, (uint16_t)(start + at), wqe))
			return false;
		if (wqe->is_signalled)
			return true;
	}
	return false;
}

static void tally_add(struct tally *tally, const struct wqe *wqe)
{
	tally->blocks += wqe->blocks;
	tally->requests++;
	tally->bytes += wqe->total;
	tally->messages += wqe->is_message;
}

static bool is_other_peer(const struct dc_target *known, const struct dc_target *to)
{
	return known->qpn && (known->qpn != to->qpn || known->lid != to->lid ||
			      memcmp(known->gid, to->gid, sizeof(to->gid)) != 0);
}

/* It may start inside a WQE, so a block that starts none is passed over. */
static void walk_ring(struct window *window, uint16_t start, uint32_t length, struct walk *walk)
{
	static struct wqe wqe;

	for (uint32_t at = 0; at < length && !window->has_failed;) {
		if (!window_read(window, (uint16_t)(start + at), &wqe) ||
		    wqe.blocks > length - at) {
			at++;
			continue;
		}
		at += wqe.blocks;
		tally_add(&walk->all, &wqe);
		if (walk->oldest.blocks < SAMPLE_BLOCKS)
			tally_add(&walk->oldest, &wqe);
		if (window->qp->type == QPT_DCI && wqe.to.qpn) {
			walk->has_many_peers |= is_other_peer(&walk->to, &wqe.to);
			walk->to = wqe.to;
		}
	}
}

static uint64_t scale(uint64_t count, uint64_t blocks, const struct tally *sample)
{
	return (count * blocks + sample->blocks / 2) / sample->blocks;
}

static void move_cursor(struct send_counts *counts, uint16_t end, uint64_t now)
{
	counts->batch_start = counts->cursor;
	counts->batch_after = counts->looked_at;
	counts->cursor = end;
	counts->last_post = now;
}

static void add_batch(struct send_counts *counts, const struct walk *walk, uint16_t end,
		      uint64_t now)
{
	static const struct tally one_each = { .blocks = 1, .requests = 1 };
	const struct tally *sample = walk->oldest.blocks ? &walk->oldest : &one_each;
	uint64_t unseen = (uint16_t)(end - counts->cursor) - walk->all.blocks;
	uint64_t messages = walk->all.messages + scale(sample->messages, unseen, sample);

	counts->requests += walk->all.requests + scale(sample->requests, unseen, sample);
	counts->bytes += walk->all.bytes + scale(sample->bytes, unseen, sample);
	counts->messages += messages;
	if (messages && !counts->first_message)
		counts->first_message = now;
	if (messages)
		counts->last_message = now;
	counts->is_estimated |= unseen > 0;
	counts->has_many_peers = walk->has_many_peers;
	counts->to = walk->to;
	move_cursor(counts, end, now);
}

static bool read_doorbell(int32_t pid, const struct shared_qp *qp, uint16_t *blocks)
{
	uint32_t word;

	if (!peek_word(pid, qp->sends.doorbell, &word))
		return false;
	*blocks = (uint16_t)word;
	return true;
}

/* A poster may overtake the reader. Then only the newest blocks are tried, and then none. */
static bool count_batch(int32_t pid, const struct shared_qp *qp, struct send_counts *counts,
			uint16_t end, uint64_t now)
{
	const struct walk empty = { .to = counts->to, .has_many_peers = counts->has_many_peers };
	uint32_t blocks = qp->sends.blocks, few = (uint32_t)min_u64(SAMPLE_BLOCKS, blocks / 4);
	uint32_t span = (uint16_t)(end - counts->cursor) > MANY_LAPS * blocks && few ? few : blocks;

	for (;; span = few) {
		uint32_t length = (uint32_t)min_u64((uint16_t)(end - counts->cursor), span);
		uint16_t start = (uint16_t)(end - length), latest;
		struct walk walk = empty;
		struct window *window = window_open(pid, qp);

		walk_ring(window, start, length, &walk);
		if (window->has_failed || !read_doorbell(pid, qp, &latest))
			return false;

		bool is_whole = latest == end ||
				(uint32_t)(uint16_t)(latest - start) + MOST_WQE_BLOCKS <= blocks;

		if (latest == end && length && !walk.all.blocks &&
		    span >= min_u64(blocks, MOST_WQE_BLOCKS)) {
			counts->is_unrecognised = true;
			move_cursor(counts, end, now);
			return true;
		}
		if (is_whole || span == few) {
			add_batch(counts, is_whole ? &walk : &empty, end, now);
			return true;
		}
		end = latest;
	}
}

bool send_ring_count(int32_t pid, const struct shared_qp *qp, struct send_counts *counts,
		     uint64_t now)
{
	uint16_t end = counts->cursor;

	if (qp->sends.blocks && qp->can_send && !read_doorbell(pid, qp, &end))
		return false;
	if (end != counts->cursor && (counts->last_post || end != qp->idle_doorbell)) {
		if (!count_batch(pid, qp, counts, end, now))
			return false;
		if (qp->verbs_posts)
			peek(pid, qp->verbs_posts, &counts->verbs_posts,
			     sizeof(counts->verbs_posts));
	}
	counts->looked_at = now;
	return true;
}
