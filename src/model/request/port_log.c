#include "model/request/port_log.h"

enum { MAX_NEWS = 4096, MAX_GIDS = 256 };

/* Every process of a host is told, and a GID table changes an entry at a time. */
static const uint64_t SAME_CHANGE = 100 * NS_PER_MS;

static const uint64_t LISTED_WITHIN = NS_PER_S;

static const char *const meanings[] = {
	[PORT_WENT_DOWN] = "the port goes down",
	[PORT_CAME_UP] = "the port comes up",
	[PORT_LOST_DEVICE] = "the device fails",
	[PORT_GOT_NEW_LID] = "the port's LID changes",
	[PORT_GOT_NEW_GIDS] = "the port's GID table changes",
	[PORT_GOT_NEW_PKEYS] = "the port's partition table changes",
};

/* False if the port was never seen to go down. */
static bool end_outages(struct origin *origin, const struct event *event,
			const struct port_news *up)
{
	struct port_log *log = port_log_in(origin);
	bool had_any = false;

	for (size_t i = 0; i < log->news.count; i++) {
		struct port_news *news = &log->news.items[i];

		if (news->what != PORT_WENT_DOWN || !port_news_is_about(news, up->device, up->port))
			continue;
		had_any = true;
		if (news->up_at || news->left_at)
			continue;
		news->up_at = max_u64(origin->now, 1);
		evidence_add(&news->evidence, event, meanings[PORT_CAME_UP]);
	}
	return had_any;
}

static struct port_news *recent(const struct origin *origin, const struct port_news *like,
				uint64_t within)
{
	const struct port_log *log = port_log_in(origin);

	for (size_t i = log->news.count; i--;) {
		struct port_news *news = &log->news.items[i];

		if (elapsed(news->time, origin->now) >= within)
			break;
		if (news->what == like->what && news->device == like->device &&
		    news->port == like->port)
			return news;
	}
	return NULL;
}

static void free_news(struct port_news *news)
{
	evidence_free(&news->evidence);
	free(news->gids_left.items);
}

/* Routine changes go first, so that they cannot crowd an outage out. */
static void make_room(struct port_log *log)
{
	struct port_news *news = log->news.items;
	size_t victim = 0;

	while (victim < log->news.count && !port_news_is_change(&news[victim]))
		victim++;
	victim %= log->news.count;
	free_news(&news[victim]);
	memmove(&news[victim], &news[victim + 1], (--log->news.count - victim) * sizeof(*news));
}

void port_log_add(struct origin *origin, const struct event *event, struct port_news told)
{
	struct port_log *log = port_log_in(origin);
	struct port_news *same =
		port_news_is_change(&told) ? recent(origin, &told, SAME_CHANGE) : NULL;

	told.time = origin->now;
	if (same)
		same->gids_left.count = 0;
	if (same || (told.what == PORT_CAME_UP && end_outages(origin, event, &told)))
		return;
	if (log->news.count == MAX_NEWS)
		make_room(log);
	evidence_add(&told.evidence, event, meanings[told.what]);
	*vector_push(&log->news) = told;
}

bool port_news_left_gid(const struct port_news *news, const char *gid)
{
	for (size_t i = 0; i < news->gids_left.count; i++)
		if (news->gids_left.items[i] == gid)
			return true;
	return false;
}

void port_log_gid_listed(struct origin *origin, const char *device, uint32_t port, const char *gid)
{
	const struct port_news like = { .what = PORT_GOT_NEW_GIDS, .device = device, .port = port };
	struct port_news *change = recent(origin, &like, LISTED_WITHIN);

	if (change && change->gids_left.count < MAX_GIDS && !port_news_left_gid(change, gid))
		*vector_push(&change->gids_left) = gid;
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	struct port_log *log = port_log_in(origin);

	(void)event;
	for (size_t i = 0; i < log->news.count; i++) {
		struct port_news *news = &log->news.items[i];

		if (news->process == process->fate.pid && !news->left_at)
			news->left_at = max_u64(origin->now, 1);
	}
}

static void release(struct origin *origin)
{
	struct port_log *log = port_log_in(origin);

	for (size_t i = 0; i < log->news.count; i++)
		free_news(&log->news.items[i]);
	free(log->news.items);
}

const struct model port_log_model = {
	.state_size = sizeof(struct port_log),
	.process_ended = process_ended,
	.reduce = model_keeps_all,
	.release = release,
};
