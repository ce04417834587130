/*
 * All the connections between this host and one peer, such as the queues of an NVMe controller and
 * those that replace them. An outage belongs to a route, so that its peer is named once.
 */
#pragma once

#include "base/address.h"
#include "base/list.h"
#include "model/connection/protocol.h"
#include "model/link/link.h"

/* A try or a retransmission that is further from a close has nothing to do with it. */
#define RELATED_WITHIN (31 * NS_PER_S)
/* A route that nobody has tried for this long is not coming back. */
#define GIVEN_UP_AFTER (900 * NS_PER_S)

/* Why a try to connect failed. */
struct refusal_reason {
	enum { BY_CM, BY_NVME, BY_ERRNO, BY_SILENCE } by;
	uint32_t event;	 /* BY_CM: an enum cm_event */
	int32_t status;	 /* of that event, of the Connect command, or an errno */
	uint32_t detail; /* BY_NVME: the command's result */
};

struct failed_tries {
	struct refusal_reason reason;
	struct stretch time;
	uint64_t count;
	uint64_t waited;	   /* BY_SILENCE: for how long */
	int32_t process;	   /* -1 unless a program's */
	uint64_t succeeded_nearby; /* when, to the same host or port; or 0 */
	struct evidence evidence;
};

/* What the peer's answers to I/O show. */
struct silence {
	uint64_t last_answer;
	uint64_t since; /* the first request after that; 0 if there is none */
};

enum outage_phase { OUTAGE_NONE, OUTAGE_SUSPECTED, OUTAGE_PROVEN };

/* Every close is suspected, until what follows it tells. */
struct outage {
	enum outage_phase phase;
	uint64_t start;	       /* when the peer fell silent, or else `noticed` */
	uint64_t noticed;      /* the first close */
	uint64_t last_closing; /* the latest step of any close */
	uint64_t first_try;    /* these two are 0 until then */
	uint64_t back_at;
	uint64_t last_sign;
	uint32_t closed, tries, failed_tries;
	struct refusal_reason last_refusal;

	bool is_earlier;	     /* than the recording */
	bool is_by_peer, is_by_host; /* neither until it is proven */
	bool is_asked;		     /* for, by an unmount or the like */
	bool is_answered;	     /* the peer was there after the first close */
	bool is_shut_down;	     /* and took part in ending the session */
	bool timed_out;
	bool lost_device;
	bool has_slow_try;
	bool was_given_up;
	char *account; /* the client's own, as the rest of a sentence that ends in "was lost" */

	struct {
		uint64_t waited, failed, longest;
		const char *longest_operation;
		struct evidence evidence; /* of the longest */
	} io;
	struct evidence evidence;
	struct link closed_lives; /* that wait to be called lost or closed */
};

enum { PAST_OUTAGES = 4 };

struct route {
	struct address peer;		 /* of a server's client, the host with the port 0 */
	struct address listener;	 /* empty unless this host is the server */
	struct address local;		 /* of the latest connection that was up */
	const char *title;		 /* if the client has its own way to write the peer */
	const struct protocol *protocol; /* NULL if it is unknown */
	struct port_name port;
	bool is_kernels, is_programs; /* neither until it is known */
	bool has_client_here;	      /* which then speaks for both ends */

	uint32_t holders; /* connections, and sources of I/O */
	uint32_t up;
	uint32_t stuck;	     /* connections that were broken before the recording */
	uint32_t connecting; /* clients that say so of themselves */
	uint64_t last_used;
	uint64_t established_at; /* until that has proven to last */
	struct silence silence;
	/* Requests that sysfs counted at the start, and that have not ended. */
	struct {
		uint32_t count;
		uint64_t counted_at, counted_by;
		const void *source;
		bool is_told;
	} earlier_io;
	struct outage outage;
	struct stretch past_outages[PAST_OUTAGES];
	uint64_t outages;
	VECTOR(struct failed_tries) failures;
};

struct route_state {
	struct map by_ends;
	uint64_t reviewed_at;
	struct route *last_closed; /* of a client; NULL once freed */
	bool awaits_success;	   /* some route has failures */
};

static inline struct route_state *route_in(const struct origin *origin)
{
	return origin->state[MODEL_route];
}

static inline bool route_is_server(const struct route *route)
{
	return *route->listener.text;
}

/* `listener` is NULL for a client. Any later call may free it, unless it has holders. */
struct route *route_obtain(struct origin *origin, const struct address *listener,
			   const struct address *peer);

/* The route of that protocol to a host, whose port may be 0; or the only one, with no host. */
struct route *route_guess(struct origin *origin, const struct protocol *protocol,
			  const struct address *peer);

/* Gives the verdicts whose time has come. Call it before a change. */
void route_review(struct origin *origin, struct route *route);

/* Interned. */
const char *route_peer_name(const struct origin *origin, const struct route *route);

/* Such as "NVMe-oF " or "", to stand before "connection". */
const char *route_adjective(const struct route *route);
