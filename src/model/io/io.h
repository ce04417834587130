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

/* The steps that rpc.c and nvme.c are made of. One that is dropped is not counted or shown. */
struct io *io_find(const struct origin *origin, const struct io_source *source, uint32_t tag);
struct io *io_begin(struct origin *origin, struct io_source *source, const struct io_fact *fact,
		    bool start_seen);
void io_send(struct origin *origin, struct io *io);
void io_end(struct origin *origin, struct io *io, enum io_end how);
void io_drop(struct origin *origin, struct io *io);

/* Whether a call that waited so long for its reply has a finding of this model, or an outage's. */
bool io_tells_of_wait(const struct origin *origin, uint64_t waited);

/* From when it was first sent until its answer, its end or now. */
struct stretch io_wait(const struct origin *origin, const struct io *io);

enum { SLOW_IO };

/* More than this can be open only if their ends are not traced. */
enum { IO_MAX_OPEN = 1 << 18 };

struct io_state {
	struct map sources;
	struct map open;  /* by source and tag */
	struct map sends; /* the open ones, by their work request */
	struct link slow; /* those that ended, until the next sample of the ports is in */
	size_t slow_count;
	struct link spare;
	uint64_t last_counted; /* an RPC that ended at its reply */
};

void io_forget_send(struct io_state *model, const struct io *io);

static inline struct io_state *io_in(const struct origin *origin)
{
	return origin->state[MODEL_io];
}
