#include "model/log/outage.h"

enum { MOST_LINKS = 4096, RETRIES_QUOTED = 2 };

/* A failed request takes its connection down at once. */
#define TROUBLE_LASTS (2 * NS_PER_S)

struct logged_link {
	enum { IS_UP, IS_TROUBLED, IS_DOWN } state;
	bool start_seen;
	struct incident outage;
	unsigned retries;
};

static void begin(struct logged_link *link, struct origin *origin, const struct log_fact *fact,
		  const struct event *event, enum link_step step)
{
	evidence_clear(&link->outage.evidence);
	*link = (struct logged_link){ .start_seen = step <= LINK_DOWN,
				      .outage = { .fact = *fact,
						  .origin = origin,
						  .time = event->time,
						  .line = event->line,
						  .evidence = link->outage.evidence,
						  .follows_completion = step == LINK_TROUBLED } };

	struct log_fact *own = &link->outage.fact;

	own->kind = LOG_OUTAGE;
	log_unset(own, LOG_STATUS);
	log_unset(own, LOG_VENDOR_CODE);
}

static void end(struct logged_link *link, const struct event *event, enum outage_end how)
{
	link->state = IS_UP;
	link->outage.end = how;
	if (how == OUTAGE_OVER && link->start_seen && link->outage.time)
		link->outage.duration = elapsed(link->outage.time, event->time);
	log_file_away(link->outage.origin, &link->outage);
}

static struct logged_link *link_of(struct origin *origin, const struct log_fact *fact)
{
	struct map *links = &log_in(origin)->links;
	struct logged_link *link = map_get(links, fact->of[LOG_HOST], fact->of[LOG_CLIENT]);

	if (!link && links->count < MOST_LINKS)
		map_put(links, fact->of[LOG_HOST], fact->of[LOG_CLIENT],
			link = xcalloc(1, sizeof(*link)));
	return link;
}

void outage_step(struct origin *origin, const struct log_fact *fact, const struct event *event,
		 enum link_step step)
{
	struct logged_link *link = link_of(origin, fact);

	if (!link || (step == LINK_TROUBLED && link->state == IS_DOWN))
		return;
	/* SRP prints nothing between the failure and the end of the outage. */
	if (link->state == IS_TROUBLED && step != LINK_UP &&
	    elapsed(link->outage.time, event->time) > TROUBLE_LASTS)
		link->state = IS_UP;
	if ((step == LINK_TROUBLED && link->state == IS_TROUBLED) ||
	    (step == LINK_REMOVED && link->state != IS_DOWN))
		return;
	if (link->state == IS_UP)
		begin(link, origin, fact, event, step);
	if (step != LINK_RETRYING || link->retries++ < RETRIES_QUOTED)
		evidence_add(&link->outage.evidence, event, "");
	link->state = step == LINK_TROUBLED ? IS_TROUBLED : IS_DOWN;
	if (step >= LINK_UP)
		end(link, event, step == LINK_UP ? OUTAGE_OVER : OUTAGE_GIVEN_UP);
}

void outages_finish(struct origin *origin)
{
	struct logged_link *link;

	map_for_each(link, &log_in(origin)->links)
		if (link->state == IS_DOWN)
			log_file_away(origin, &link->outage);
}

static void free_link(void *link)
{
	evidence_free(&((struct logged_link *)link)->outage.evidence);
	free(link);
}

void outages_release(struct origin *origin)
{
	map_free(&log_in(origin)->links, free_link);
}
