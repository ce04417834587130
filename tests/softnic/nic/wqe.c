#include "wqe.h"

#include "dma.h"

/* The low bits of a masked atomic's opcode modifier are 0 for 4 bytes, and 1 for 8. */
enum { OPERAND_SIZE_MASK = 7 };

static void add_segment(struct segments *list, struct segment segment)
{
	list->at[list->count++] = segment;
	list->length += segment.extent.length;
}

static void add_pointer(struct segments *list, const struct mlx5_wqe_data_seg *pointer)
{
	add_segment(list,
		    (struct segment){ .extent = { be32toh(pointer->lkey), be64toh(pointer->addr),
						  be32toh(pointer->byte_count) } });
}

static uint8_t *read_address(struct wqe *wqe, uint8_t *at)
{
	memcpy(&wqe->av, at, WQE_UNIT);
	if (!(be32toh(wqe->av.dqp_dct) & MLX5_EXTENDED_UD_AV))
		return at + WQE_UNIT;
	memcpy(&wqe->av, at, sizeof(wqe->av));
	return at + sizeof(wqe->av);
}

static uint8_t *read_remote(struct wqe *wqe, uint8_t *at)
{
	const struct mlx5_wqe_raddr_seg *remote = (void *)at;

	wqe->raddr = be64toh(remote->raddr);
	wqe->rkey = be32toh(remote->rkey);
	return at + sizeof(*remote);
}

static uint64_t take_operand(uint8_t **at, unsigned size)
{
	uint64_t value = 0;

	while (size--)
		value = value << NBBY | *(*at)++;
	return value;
}

static uint8_t *read_atomic(struct wqe *wqe, uint8_t *start, uint32_t modifier)
{
	bool masked = wqe->opcode >= MLX5_OPCODE_ATOMIC_MASKED_CS;
	bool narrow = masked && !(modifier & OPERAND_SIZE_MASK);
	unsigned size = wqe->atomic_size = narrow ? sizeof(uint32_t) : sizeof(uint64_t);
	uint8_t *at = start;

	wqe->atomic.swap_add = take_operand(&at, size);
	wqe->atomic.compare = wqe->opcode == MLX5_OPCODE_ATOMIC_FA ? 0 : take_operand(&at, size);
	wqe->atomic.swap_mask = wqe->atomic.compare_mask = UINT64_MAX;
	if (wqe->opcode != MLX5_OPCODE_ATOMIC_MASKED_CS)
		return start + WQE_UNIT;
	wqe->atomic.swap_mask = take_operand(&at, size);
	wqe->atomic.compare_mask = take_operand(&at, size);
	return at;
}

static bool read_data(struct segments *list, uint8_t *bytes, size_t at, size_t end)
{
	while (at < end) {
		struct mlx5_wqe_inl_data_seg *header = (void *)(bytes + at);
		uint32_t word = be32toh(header->byte_count), size = word & INLINE_SIZE_MASK;

		if (word & MLX5_INLINE_SEG) {
			add_segment(list, (struct segment){ { .length = size },
							    (uint8_t *)(header + 1) });
			at += howmany(sizeof(*header) + size, WQE_UNIT) * WQE_UNIT;
		} else {
			add_pointer(list, (void *)header);
			at += WQE_UNIT;
		}
	}
	return at == end;
}

bool wqe_read_send(const struct qp *qp, struct wqe *wqe)
{
	const struct mlx5_wqe_ctrl_seg *control = (void *)wqe->bytes;
	uint8_t *at = wqe->bytes + sizeof(*control);

	memset(wqe, 0, offsetof(struct wqe, data.at));
	for (unsigned i = 0; !i || i * MLX5_SEND_WQE_BB < control_size(control); i++)
		dma_read(wqe->bytes + i * MLX5_SEND_WQE_BB, qp_send_block(qp, qp->sq.next + i),
			 MLX5_SEND_WQE_BB);
	wqe->opcode = control_opcode(control);
	wqe->flags = control->fm_ce_se;
	wqe->imm = control->imm;
	if (wqe->opcode == MLX5_OPCODE_NOP)
		return control_size(control);
	if (qp->service == UD || qp->service == DCI)
		at = read_address(wqe, at);
	switch (wqe->opcode) {
	case MLX5_OPCODE_SEND:
	case MLX5_OPCODE_SEND_IMM:
		break;
	case MLX5_OPCODE_RDMA_WRITE:
	case MLX5_OPCODE_RDMA_WRITE_IMM:
	case MLX5_OPCODE_RDMA_READ:
		at = read_remote(wqe, at);
		break;
	case MLX5_OPCODE_ATOMIC_CS:
	case MLX5_OPCODE_ATOMIC_FA:
	case MLX5_OPCODE_ATOMIC_MASKED_CS:
	case MLX5_OPCODE_ATOMIC_MASKED_FA:
		at = read_atomic(wqe, read_remote(wqe, at),
				 be32toh(control->opmod_idx_opcode) >> WQE_MODIFIER_SHIFT);
		break;
	default:
		return false;
	}
	return read_data(&wqe->data, wqe->bytes, (size_t)(at - wqe->bytes), control_size(control));
}

void wqe_read_receive(const struct qp *qp, uint16_t index, struct segments *list)
{
	const struct receive_queue *queue = qp->srq ? &qp->srq->queue : &qp->rq;
	struct mlx5_wqe_data_seg units[COUNT(list->at)];
	size_t size = MIN(queue->stride, sizeof(units));

	dma_read(units, queue->ring + (uint64_t)(index % queue->entries) * queue->stride, size);
	list->count = 0;
	list->length = 0;
	/* In an SRQ, the first unit links to the next WQE. */
	for (size_t i = qp->srq ? 1 : 0;
	     i < size / WQE_UNIT && be32toh(units[i].lkey) != MLX5_INVALID_LKEY; i++)
		add_pointer(list, &units[i]);
}

static enum failure segment_access(const struct segment *segment, struct extent part, uint32_t pd,
				   enum direction way, void *data)
{
	static const enum failure failures[] = { [NO_SUCH_KEY] = BAD_LOCAL_KEY,
						 [OTHER_PD] = BAD_LOCAL_KEY,
						 [NO_PERMISSION] = NO_LOCAL_RIGHT,
						 [OUT_OF_RANGE] = BAD_LOCAL_RANGE };
	unsigned access = way == TO_MEMORY ? IBV_ACCESS_LOCAL_WRITE : 0;

	if (!segment->immediate)
		return failures[mkey_access(part, pd, access, way, data)];
	if (way == FROM_MEMORY)
		memcpy(data, segment->immediate + part.addr, part.length);
	return way == TO_MEMORY ? BAD_WQE : NO_FAILURE;
}

enum failure segments_access(const struct segments *list, uint32_t pd, uint64_t offset,
			     uint64_t size, enum direction way, void *data)
{
	for (unsigned i = 0; size && i < list->count; i++) {
		struct extent part = extent_part(list->at[i].extent, &offset, size);
		enum failure failure = segment_access(&list->at[i], part, pd, way, data);

		if (failure)
			return failure;
		if (way != CHECK_ONLY)
			data = (char *)data + part.length;
		size -= part.length;
	}
	return size ? BAD_LENGTH : NO_FAILURE;
}
