/* A kernel client's connection, as dmesg tells of its loss and its return. */
#pragma once

#include "model/log/log.h"

enum link_step {
	LINK_TROUBLED, /* a request failed or was flushed */
	LINK_DOWN,
	LINK_RETRYING,
	LINK_UP,
	LINK_REMOVED,
};

/* The fact names the host and the client. */
void outage_step(struct origin *origin, const struct log_fact *fact, const struct event *event,
		 enum link_step step);

void outages_finish(struct origin *origin);
void outages_release(struct origin *origin);
