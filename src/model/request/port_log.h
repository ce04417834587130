/* What programs were told of their ports and devices, which may explain a time-out. */
#pragma once

#include "model/core/origin.h"

enum port_happening {
	PORT_WENT_DOWN,
	PORT_CAME_UP,
	PORT_LOST_DEVICE,
	PORT_GOT_NEW_LID,
	PORT_GOT_NEW_GIDS,
	PORT_GOT_NEW_PKEYS,
};

struct port_news {
	enum port_happening what;
	const char *device;
	uint32_t port;	 /* 0 for all of the device's, or if the recording does not say */
	int32_t process; /* that was told */
	/* As it learned them, which is late if it seldom asks. The last two are 0 until then. */
	uint64_t time;
	uint64_t up_at;			/* of a port that went down */
	uint64_t left_at;		/* the process ended, and so would not hear of that */
	VECTOR(const char *) gids_left; /* by a change of them, if the tracer looked */
	struct evidence evidence;
};

struct port_log {
	VECTOR(struct port_news) news; /* the oldest first */
};

static inline struct port_log *port_log_in(const struct origin *origin)
{
	return origin->state[MODEL_port_log];
}

/* Takes the first four members of `told`. */
void port_log_add(struct origin *origin, const struct event *event, struct port_news told);

/* The tracer lists a port's GIDs again when it hears that they have changed. */
void port_log_gid_listed(struct origin *origin, const char *device, uint32_t port, const char *gid);

bool port_news_left_gid(const struct port_news *news, const char *gid);

static inline bool port_news_is_about(const struct port_news *news, const char *device,
				      uint32_t port)
{
	return news->device == device && (!news->port || !port || news->port == port);
}

/* Of an address, on a port that stays up. */
static inline bool port_news_is_change(const struct port_news *news)
{
	return news->what >= PORT_GOT_NEW_LID;
}
