/* Tells a route that went down from one that was closed, and follows it until it is back. */
#pragma once

#include "model/connection/route.h"

/* A connection that was up begins to close. True if this begins a suspicion. */
bool outage_closing(struct origin *origin, struct route *route, const struct event *event);

/* It was down when the recording began. */
void outage_found(struct origin *origin, struct route *route, const struct event *event);

/* The client's own events prove the loss. */
void outage_told(struct origin *origin, struct route *route, const char *account,
		 const struct evidence *evidence);

/* They show an unmount, or an idle time-out. Takes NULL too. */
void outage_asked_for(struct route *route);

/* The peer has answered no I/O since then. */
void outage_date_back(const struct origin *origin, struct route *route, uint64_t since);

void outage_tried(struct origin *origin, struct route *route);
/* False if the try was not one to end an outage. */
bool outage_try_failed(struct origin *origin, struct route *route, const struct event *event,
		       struct refusal_reason reason);
void outage_established(struct origin *origin, struct route *route, const struct event *event,
			uint64_t try_took);

/* How much of that time the route is known to have been down. */
uint64_t outage_share(const struct route *route, struct stretch time);

/* Whether a loss is proven, and the connection is not back. */
static inline bool outage_lasts(const struct route *route)
{
	return route->outage.phase == OUTAGE_PROVEN && !route->outage.back_at;
}

/* Proves a suspected loss, if what is known by now is enough. */
void outage_weigh(struct origin *origin, struct route *route);

void outage_review(struct origin *origin, struct route *route);
void outage_judge_open(struct origin *origin, struct route *route);
void outage_free(struct outage *outage);
