/* Checks a request's keys against the regions. */
#pragma once

#include "model/request/request.h"

enum key_verdict {
	KEY_NOT_USED,
	KEY_FAULTY,	  /* and a finding says how */
	KEY_FINE,	  /* as are the range, the domain and the flags */
	KEY_UNKNOWN,	  /* the trace has no region with it */
	KEY_OUT_OF_SIGHT, /* the peer is not traced, or events were lost */
	KEY_TOO_CLOSE,	  /* to its deregistration, for two hosts' clocks to tell */
	KEY_FOREIGN,	  /* another process's, which may share the domain */
	KEY_INDIRECT,	  /* it is right, and those that it leads to are unknown */
	KEY_REUSED, /* for several regions, within the time in which it may have been posted */
};

/* For a failed request. `*region` is the one that the key names, or NULL. */
enum key_verdict request_check_key(struct origin *origin, const struct request *request,
				   enum key_use use, const struct user_region **region);

/* Whether its verdict will depend on the peer's regions. */
bool request_needs_remote_key(const struct request *request);

/* Reports use-after-unmap. False if the trace shows no hole in that range. */
bool request_check_unmapped(struct origin *origin, const struct request *request, enum key_use use);

struct object request_object(const struct request *request);
