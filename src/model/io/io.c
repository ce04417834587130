#include "model/io/io.h"

#include "model/connection/outage.h"
#include "model/io/display.h"
#include "model/io/earlier.h"
#include "model/io/slow.h"

enum { MAX_SLOW = 4096 };

static void free_io(void *io)
{
	evidence_free(&((struct io *)io)->life.evidence);
	free(io);
}

static void discard(struct origin *origin, struct io *io)
{
	if (io->route)
		io->route->holders--;
	list_append(&io_in(origin)->spare, &io->in_list);
}

static void retire(struct origin *origin, struct io *io)
{
	io_count(origin, io);
	origin_retire(origin, &io->life);
	discard(origin, io);
}

void io_forget_send(struct io_state *model, const struct io *io)
{
	if (io->send && map_get(&model->sends, io->send, 0) == io)
		map_remove(&model->sends, io->send, 0);
}

static void take_off(struct origin *origin, struct io *io)
{
	map_remove(&io_in(origin)->open, io_source_key(io->source), io->tag);
	io_forget_send(io_in(origin), io);
}

struct io *io_begin(struct origin *origin, struct io_source *source, const struct io_fact *fact,
		    bool start_seen)
{
	struct io_state *model = io_in(origin);
	struct io *io = list_empty(&model->spare)
				? xcalloc(1, sizeof(*io))
				: container_of(model->spare.next, struct io, in_list);

	if (!list_empty(&model->spare))
		list_remove(&io->in_list);
	*io = (struct io){ .life.evidence = io->life.evidence,
			   .source = source,
			   .tag = fact->tag,
			   .id = fact->id,
			   .operation = fact->operation,
			   .is_admin = fact->is_admin };
	life_begin(&io->life, &io_class, fact->event, start_seen);
	io->life.is_kernels = true;
	io->life.family = io_source_protocol(source)->family;
	map_put(&model->open, io_source_key(source), fact->tag, io);
	return io;
}

struct io *io_find(const struct origin *origin, const struct io_source *source, uint32_t tag)
{
	return map_get(&io_in(origin)->open, io_source_key(source), tag);
}

struct stretch io_wait(const struct origin *origin, const struct io *io)
{
	uint64_t end = io->answered_at ? io->answered_at
		       : io->end       ? io->life.last_time
				       : origin->now;

	return (struct stretch){ io->sent_at ? min_u64(io->sent_at, end) : end, end };
}

static bool is_slow(const struct origin *origin, const struct io *io)
{
	struct stretch wait = io_wait(origin, io);

	return !io->is_admin && io->sent_at &&
	       elapsed(wait.start, wait.end) >= origin_threshold(origin, MODEL_io, SLOW_IO);
}

bool io_tells_of_wait(const struct origin *origin, uint64_t waited)
{
	return origin->seen & (SEES_RPC_SEND | SEES_RPC_END) &&
	       waited >= origin_threshold(origin, MODEL_io, SLOW_IO);
}

static void judge_slow_ones(struct origin *origin, bool all)
{
	struct io_state *model = io_in(origin);

	list_for_each(link, &model->slow) {
		struct io *io = container_of(link, struct io, in_list);

		if (!all && model->slow_count <= MAX_SLOW &&
		    elapsed(io->life.last_time, origin->now) < SAMPLE_LAG)
			break;
		list_remove(link);
		model->slow_count--;
		slow_io_judge(origin, io, true);
		retire(origin, io);
	}
}

static void hold_route(struct origin *origin, struct io *io)
{
	struct io_source *source = io->source;

	if (!source->route && source->kind == CLIENT_RPC)
		io_source_bind(source, route_guess(origin, &nfs_protocol, NULL));
	if (source->route && !io->route)
		(io->route = source->route)->holders++;
}

/* Gives it to the outage that it waited through, if there is one. */
static bool meets_outage(struct origin *origin, struct io *io)
{
	struct outage *outage = io->source->route ? &io->source->route->outage : NULL;

	if (likely(!outage || !outage->phase) || io->is_admin ||
	    (outage->back_at && io->life.start_time >= outage->back_at) ||
	    (io->answered_at && !outage->tries && !outage->back_at))
		return false;

	uint64_t waited = elapsed(io->life.start_time, io_wait(origin, io).end);

	outage->io.waited++;
	if (waited >= outage->io.longest) {
		outage->io.longest = waited;
		outage->io.longest_operation = io->operation ? io->operation : "an RPC";
		evidence_clear(&outage->io.evidence);
		evidence_append(&outage->io.evidence, &io->life.evidence);
	}
	return true;
}

void io_end(struct origin *origin, struct io *io, enum io_end how)
{
	struct io_state *model = io_in(origin);

	take_off(origin, io);
	io->end = how;
	io->life.end = LIFE_ENDED;

	bool is_late = is_slow(origin, io);

	if (unlikely(is_late))
		hold_route(origin, io);
	if (unlikely(meets_outage(origin, io) || is_late)) {
		hold_route(origin, io);
		list_append(&model->slow, &io->in_list);
		model->slow_count++;
	} else {
		retire(origin, io);
	}
	if (unlikely(model->slow_count))
		judge_slow_ones(origin, false);
}

void io_drop(struct origin *origin, struct io *io)
{
	take_off(origin, io);
	discard(origin, io);
}

/* An RPC that is killed before it has a slot has no event for its end. */
static bool was_never_sent(const void *value, const void *origin)
{
	const struct io *io = value;

	return !io->sent_at &&
	       elapsed(io->life.start_time, ((const struct origin *)origin)->now) > 900 * NS_PER_S;
}

void io_send(struct origin *origin, struct io *io)
{
	if (!io->sent_at) {
		io->sent_at = origin->now;
		io->answers_before = io->source->answers;
	}
	io_source_sent(origin, io->source);
}

void io_begun(struct origin *origin, const struct io_fact *fact)
{
	struct io_source *source = io_source_of(origin, fact->kind, fact->source);
	struct io *io = io_find(origin, source, fact->tag);

	if (io)
		io_drop(origin, io);
	if (!io_source_is_followed(origin, source) || io_in(origin)->open.count >= IO_MAX_OPEN)
		return;
	if (fact->kind == CLIENT_RPC)
		map_prune(&io_in(origin)->open, was_never_sent, origin, free_io);
	io = io_begin(origin, source, fact, true);
	life_note(&io->life, fact->event, "it begins");
	if (fact->kind == CLIENT_NVME)
		io_send(origin, io);
}

static void init(struct origin *origin)
{
	list_init(&io_in(origin)->slow);
	list_init(&io_in(origin)->spare);
}

static void judge_due(struct origin *origin)
{
	judge_slow_ones(origin, false);
}

static void judge_earlier(struct origin *origin)
{
	const struct io_source *source;

	map_for_each(source, &io_in(origin)->sources)
		earlier_io_judge(origin, source);
}

static void judge_open(struct origin *origin)
{
	struct io *io;

	judge_earlier(origin);
	map_for_each(io, &io_in(origin)->open) {
		if (!is_slow(origin, io) || io->answered_at)
			continue;
		hold_route(origin, io);
		slow_io_judge(origin, io, false);
	}
}

static void finish(struct origin *origin)
{
	struct io_state *model = io_in(origin);
	struct io *io;

	judge_slow_ones(origin, true);
	judge_earlier(origin);
	map_for_each(io, &model->open) {
		bool is_known = loss_none_since(&origin->loss, io->life.start_time);

		hold_route(origin, io);
		if (is_known && (meets_outage(origin, io) || is_slow(origin, io)))
			slow_io_judge(origin, io, true);
		io->life.end = is_known ? LIFE_OPEN : LIFE_END_LOST;
		if (io->sent_at || io->blame)
			retire(origin, io);
		else
			discard(origin, io);
	}
	map_free(&model->open, NULL);
}

static void free_source(void *source)
{
	evidence_free(&((struct io_source *)source)->earlier);
	free(source);
}

static void release(struct origin *origin)
{
	struct io_state *model = io_in(origin);

	list_for_each(link, &model->slow)
		free_io(container_of(link, struct io, in_list));
	list_for_each(link, &model->spare)
		free_io(container_of(link, struct io, in_list));
	map_free(&model->open, free_io);
	map_free(&model->sends, NULL);
	map_free(&model->sources, free_source);
}

static const struct threshold thresholds[] = {
	[SLOW_IO] = { "slow-io", "when an RPC or NVMe command has waited too long", NS_PER_S,
		      false },
	{ 0 },
};

const struct model io_model = {
	.state_size = sizeof(struct io_state),
	.totals_size = sizeof(struct io_totals),
	.init = init,
	.judge_due = judge_due,
	.judge_open = judge_open,
	.finish = finish,
	.add_totals = io_add_totals,
	.arrange_totals = io_arrange_totals,
	.release = release,
	.release_totals = io_release_totals,
	.life = &io_class,
	.thresholds = thresholds,
	.figures = io_figures,
	.heading = "I/O",
	.summarise = io_summarise,
};
