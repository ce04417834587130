#include "model/io/send_queue.h"

#include <errno.h>

#include "base/units.h"
#include "model/io/io.h"

/* A thread may be woken, find no room, and wait again at once. */
static const uint64_t SAME_WAIT = NS_PER_MS;

struct waiter {
	uint64_t since;
	uint64_t woken_at; /* 0 while it waits */
	bool is_told;
	struct evidence evidence;
};

static struct map *waiters_of(const struct origin *origin)
{
	return origin->state[MODEL_send_queue];
}

/* A count below zero is legal: a thread takes what it needs, and then gives it back. */
static void check_count(struct origin *origin, enum send_queue_news news,
			const struct send_queue_fact *fact)
{
	struct claim wrong = { .rule = RULE_QUEUE_ACCOUNTING, .event = fact->event };

	if (fact->available > fact->depth) {
		wrong.cause = "too much";
		claim(origin, &wrong,
		      "The NFS server counts %d free entries in a send queue that has %d, so it "
		      "has "
		      "given some back twice.",
		      fact->available, fact->depth);
	} else if (news == SEND_QUEUE_REFUSED && fact->error == -ENOMEM) {
		wrong.cause = "overflow";
		claim(origin, &wrong,
		      "The device refused the NFS server's post with ENOMEM, as for a full send "
		      "queue, though the server had reserved room and counts %d of %d entries as "
		      "free.",
		      fact->available, fact->depth);
	}
}

static void judge_wait(struct origin *origin, const struct waiter *waiter)
{
	uint64_t waited = elapsed(waiter->since, origin->now);
	const struct absence absence = { .since = waiter->since,
					 .needs.all = waiter->woken_at ? 0 : SEES_QUEUE_RETRY };

	claim(origin,
	      &(struct claim){
		      .rule = RULE_SLOW_IO,
		      .cause = waiter->woken_at ? "send queue" : "send queue, still",
		      .advice = "The queue drains as the client acknowledges, so look for a "
				"client that is gone, or a path that loses packets. If there "
				"is neither, the server's count has leaked.",
		      .lasts = !waiter->woken_at,
		      .evidence = &waiter->evidence,
		      .absence = &absence },
	      "A thread of the NFS server %s %s for room in a send queue.",
	      waiter->woken_at ? "waited" : "has been waiting", show_duration(waited).text);
}

static bool is_long(const struct origin *origin, const struct waiter *waiter)
{
	return elapsed(waiter->since, origin->now) >= origin_threshold(origin, MODEL_io, SLOW_IO);
}

void send_queue_told(struct origin *origin, enum send_queue_news news,
		     const struct send_queue_fact *fact)
{
	struct waiter *waiter = map_get(waiters_of(origin), task_of(fact->event), 0);

	check_count(origin, news, fact);
	if (news == SEND_QUEUE_FULL) {
		if (!waiter)
			map_put(waiters_of(origin), task_of(fact->event), 0,
				waiter = xcalloc(1, sizeof(*waiter)));
		origin_check_limit(origin, LIMIT_THREADS, waiters_of(origin)->count);
		if (!waiter->woken_at || elapsed(waiter->woken_at, origin->now) > SAME_WAIT) {
			evidence_clear(&waiter->evidence);
			waiter->since = origin->now;
			waiter->is_told = false;
		}
		waiter->woken_at = 0;
		evidence_add(&waiter->evidence, fact->event, "there is no room");
	} else if (news == SEND_QUEUE_RETRY) {
		origin->seen |= SEES_QUEUE_RETRY;
		if (!waiter || waiter->woken_at)
			return;
		waiter->woken_at = origin->now;
		evidence_add(&waiter->evidence, fact->event, "it is woken");
		if (is_long(origin, waiter) && !waiter->is_told)
			judge_wait(origin, waiter);
		waiter->is_told = is_long(origin, waiter);
	}
}

static void judge_open(struct origin *origin)
{
	const struct waiter *waiter;

	map_for_each(waiter, waiters_of(origin))
		if (!waiter->woken_at && is_long(origin, waiter))
			judge_wait(origin, waiter);
}

static void free_waiter(void *waiter)
{
	evidence_free(&((struct waiter *)waiter)->evidence);
	free(waiter);
}

static void release(struct origin *origin)
{
	map_free(waiters_of(origin), free_waiter);
}

const struct model send_queue_model = {
	.state_size = sizeof(struct map),
	.judge_open = judge_open,
	.finish = judge_open,
	.release = release,
};
