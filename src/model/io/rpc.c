#include "model/io/rpc.h"

#include "model/io/earlier.h"

void io_sent(struct origin *origin, const struct io_fact *fact, uint64_t work)
{
	struct io_state *model = io_in(origin);
	struct io_source *source = io_source_of(origin, fact->kind, fact->source);
	struct io *io = io_find(origin, source, fact->tag);

	source->transport = TRANSPORT_RDMA;
	if (!io && model->open.count >= IO_MAX_OPEN)
		return;
	if (!io)
		io = io_begin(origin, source, fact, true);
	life_note(&io->life, fact->event, io->sent_at ? "it is sent again" : "it is sent");
	io_send(origin, io);
	io_forget_send(model, io);
	io->send = work;
	io->delivered_at = io->answered_at = 0;
	if (work)
		map_put(&model->sends, work, 0, io);
}

void io_delivered(struct origin *origin, const struct event *event, uint64_t work)
{
	struct io *io =
		io_in(origin)->sends.count ? map_remove(&io_in(origin)->sends, work, 0) : NULL;

	if (!io || io->answered_at)
		return;
	io->delivered_at = origin->now;
	life_note(&io->life, event, "the peer's NIC has it");
}

static void set_xid(struct io *io, const struct io_fact *fact)
{
	io->life.object.has |= HAS_XID;
	io->life.object.xid = fact->xid;
}

static uint64_t call_key(const struct io_source *source, const struct io_fact *fact)
{
	return io_source_key(source) ^ (uint64_t)fact->tag << 33;
}

void io_replied(struct origin *origin, const struct io_fact *fact)
{
	struct io_source *source = io_source_of(origin, fact->kind, fact->source);
	struct io *io = io_find(origin, source, fact->tag);

	source->transport = TRANSPORT_RDMA;
	io_source_answered(origin, source);
	if (!io)
		return;
	io->answered_at = origin->now;
	set_xid(io, fact);
	life_note(&io->life, fact->event, "the reply arrives");
	if (origin->seen & SEES_RPC_END)
		return;
	io_in(origin)->last_counted = call_key(source, fact);
	if (io->sent_at && loss_none_since(&origin->loss, io->life.start_time))
		io_end(origin, io, IO_ANSWERED);
	else
		io_drop(origin, io);
}

void io_accounted(struct origin *origin, const struct io_fact *fact, uint64_t backlog,
		  uint64_t round_trip, uint64_t total)
{
	struct io_source *source = io_source_of(origin, fact->kind, fact->source);
	struct io *io = io_find(origin, source, fact->tag);
	bool is_counted = !(origin->seen & SEES_RPC_END) &&
			  io_in(origin)->last_counted == call_key(source, fact);

	origin->seen |= SEES_RPC_END;
	earlier_io_ended(origin, source, io ? io->life.start_time : elapsed(total, origin->now));
	if (io && !loss_none_since(&origin->loss, io->life.start_time)) {
		io_drop(origin, io);
		io = NULL;
	}
	if (is_counted || (!io && !io_source_is_followed(origin, source)))
		return;
	if (!io) {
		io = io_begin(origin, source, fact, false);
		io->life.start_time = elapsed(total, origin->now);
		io->life.is_vouched = true;
	}
	/* Where its sending was not seen, the RPC layer's times stand in. */
	if (!io->sent_at && round_trip &&
	    (io->life.is_vouched || !(origin->seen & SEES_RPC_SEND))) {
		io->sent_at = min_u64(elapsed(total, origin->now) + backlog, origin->now);
		io->answers_before = source->answers;
	}
	if (!io->answered_at && round_trip)
		io->answered_at = min_u64(io->sent_at + round_trip, origin->now);
	/* Its number may have passed to a client of another transport. */
	if (!io->sent_at && (round_trip || !source->route || !source->route->outage.phase)) {
		io_drop(origin, io);
		return;
	}
	io->operation = fact->operation;
	set_xid(io, fact);
	life_note(&io->life, fact->event, io->answered_at ? "it ends" : "it is given up");
	if (!io->answered_at)
		io_source_aborted(origin, source);
	io_end(origin, io, io->answered_at ? IO_ANSWERED : IO_ABORTED);
}
