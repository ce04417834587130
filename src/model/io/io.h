/* The life of an RPC or an NVMe command, from its start to its completion. */
#pragma once

#include "model/io/source.h"

enum io_end { IO_OPEN, IO_ANSWERED, IO_FAILED, IO_ABORTED };

/* Where most of a long wait went. */
enum io_blame { BLAME_NONE, BLAME_OUTAGE, BLAME_WIRE, BLAME_SERVER, BLAME_UNKNOWN };

struct io {
	struct life life;
	struct io_source *source;
	struct route *route; /* from when it is slow; may be NULL */
	uint32_t tag, id;
	const char *operation; /* NULL until it is known */
	bool is_admin;	       /* such a command may rightly take long */
	/* Each 0 unless it was seen. */
	uint64_t sent_at, delivered_at, answered_at;
	uint64_t send;		 /* names the work request that carries it */
	uint64_t answers_before; /* of its source */
	enum io_end end;
	uint32_t status;
	enum io_blame blame;
	struct link in_list; /* of those that wait for a verdict, or of the spare ones */
};

#define io_of(life_pointer) container_of(life_pointer, struct io, life)

struct io_fact {
	const struct event *event;
	enum client_kind kind;
	uint32_t source;
	uint32_t tag; /* no two open ones of a source have the same */
	uint32_t id;  /* tells the uses of a tag apart */
	const char *operation;
	bool is_admin;
	uint32_t xid;
};

void io_begun(struct origin *origin, const struct io_fact *fact);
void io_sent(struct origin *origin, const struct io_fact *fact, uint64_t send);
/* The peer's NIC has acknowledged that work request. */
void io_delivered(struct origin *origin, const struct event *event, uint64_t send);

/* These two are for an RPC. The times are the RPC layer's own. */
void io_replied(struct origin *origin, const struct io_fact *fact);
void io_accounted(struct origin *origin, const struct io_fact *fact, uint64_t backlog,
		  uint64_t round_trip, uint64_t total);

/* And this is for an NVMe command. */
void io_completed(struct origin *origin, const struct io_fact *fact, uint32_t status,
		  uint32_t result);

/* Whether a call that waited so long for its reply has a finding of this model, or an outage's. */
bool io_tells_of_wait(const struct origin *origin, uint64_t waited);

/* From when it was first sent until its answer, its end or now. */
struct stretch io_wait(const struct origin *origin, const struct io *io);

enum { SLOW_IO };

struct io_state {
	struct map sources;
	struct map open;  /* by source and tag */
	struct map sends; /* the open ones, by their work request */
	struct link slow; /* those that ended, until the next sample of the ports is in */
	size_t slow_count;
	struct link spare;
	uint64_t last_counted; /* an RPC that ended at its reply */
};

static inline struct io_state *io_in(const struct origin *origin)
{
	return origin->state[MODEL_io];
}
