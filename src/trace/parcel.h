/* A batch of what a source gave, copied so that it can go from one thread to another. */
#pragma once

#include "base/cache.h"
#include "trace/decode.h"
#include "trace/source.h"

enum parcel_kind {
	PARCEL_EVENT,
	PARCEL_GAP,
	PARCEL_NEWS, /* the reader has learnt something of the trace */
};

struct parcel {
	struct event event; /* of the other kinds, only `data` is set */
	uint64_t last_time; /* of the trace, once the source had given this */
	uint32_t unpacked_at;
	uint8_t kind;
	bool is_unpacked;
};

/* Zeroed is ready. */
struct parcels {
	struct parcel *items;
	size_t count;
	struct buf bytes; /* that the items point to */
	struct buf unpacked;
	VECTOR(void *) owned; /* that the news points to */
	bool has_ended;
	const struct error *failure; /* if that is how it ended */
};

/* The side that reads. While it does, the source keeps its counts in `tally`. */
struct packer {
	struct source *source;
	struct trace tally;
	struct trace told;
	enum source_status held; /* what did not fit into the last batch, or SOURCE_AGAIN */
	struct error error;
};

void packer_start(struct packer *packer, struct source *source);
void packer_fill(struct packer *packer, struct parcels *parcels);
void packer_stop(struct packer *packer);

/* Reads the fields of text events, ahead of their turn. Any one thread may do it. */
void parcels_unpack(struct parcels *parcels);
void parcels_free(struct parcels *parcels);

/* NULL if it is not. */
static inline const struct unpacked *parcel_unpacked(const struct parcels *parcels,
						     const struct parcel *parcel)
{
	return parcel->is_unpacked ? (const void *)(parcels->unpacked.data + parcel->unpacked_at)
				   : NULL;
}

static inline const struct gap *parcel_gap(const struct parcel *parcel)
{
	return (const void *)parcel->event.data;
}

void parcel_tell_news(const struct parcel *parcel, struct trace *trace);

/* Must be done with each parcel in turn: it brings the source's own trace up to there. */
static inline enum parcel_kind parcel_open(const struct parcel *parcel, struct trace *trace)
{
	cache_will_read_past(parcel);
	cache_will_read_past(parcel->event.data);
	trace->last_time = parcel->last_time;
	if (unlikely(parcel->kind == PARCEL_NEWS))
		parcel_tell_news(parcel, trace);
	return (enum parcel_kind)parcel->kind;
}
