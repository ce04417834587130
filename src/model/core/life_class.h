/* How a kind of life declares its columns, its states and its story, once, for every output. */
#pragma once

#include "model/core/cell.h"
#include "model/core/life.h"
#include "model/core/loss.h"
#include "model/core/rows.h"

/* Gives a phase or a chart its colour and its shape. */
enum role { ROLE_PREPARING, ROLE_ACTIVE, ROLE_ENDING, ROLE_HELD, ROLE_WAITING };

/* A state, as timelines show it. */
struct phase_kind {
	const char *name;
	enum role role;
};

struct phase {
	const struct phase_kind *kind;
	struct stretch time;
};

enum { MAX_PHASES = 8 };

/* A life as a bar: at least one phase, in order, and covering its extent. */
struct bar {
	struct phase phases[MAX_PHASES];
	size_t count;
	const char *arrow; /* what it waited for, which a timeline may point at; or NULL */
	struct stretch arrow_time;
};

/* Enters a phase at `time`, if that was seen and leaves room. */
void bar_enter(struct bar *bar, const struct phase_kind *kind, uint64_t time);

/* Sets the arrow, if the life has ended after a last phase of ROLE_ENDING. */
void bar_point_at_end(struct bar *bar, const struct life *life, const char *arrow);

enum chart_kind {
	CHART_BYTES, /* held over the life's extent */
	CHART_RATE,  /* of lives that begin */
	CHART_TIME,  /* that lives have taken so far */
};

/* Kinds of life that give the same key share the chart. */
struct chart {
	const char *key, *title;
	enum chart_kind kind;
	enum role role;
	/* Whether the life counts, and it may change for how long. NULL: if its start was seen. */
	bool (*counts)(const struct life *life, struct stretch *extent);
};

#define REGISTRATIONS_CHART                                                                 \
	{                                                                                   \
		"registrations", "Registrations a second", CHART_RATE, ROLE_PREPARING, NULL \
	}

struct story {
	struct rows rows;
	const struct evidence *prelude; /* events that come before the life's own; may be NULL */
	const char *ending;		/* its outcome, unless there are better words */
};

/* What else a life answers to, besides its object. */
struct aliases {
	bool has_key;
	uint32_t key;
	bool key_may_lag; /* the low byte of the object's key may be that of the life before */
	uint64_t address; /* 0 for none */
};

/* A column of the page's table. Of too many rows, it keeps those that lead in a cost. */
struct table_column {
	const char *name, *title;
	bool is_cost;
};

/* Each list ends with an empty entry. */
struct life_class {
	const char *name;	 /* "region" */
	const char *plural;	 /* what `list` takes */
	const char *title;	 /* "Region" */
	const char *help;	 /* what a row of the list is */
	bool lists_unseen_start; /* a trace seldom has the start of one */

	/* Its own columns, between those that every life has. */
	const struct column *columns;
	void (*cells)(const struct life *life, struct cell *cell);

	/* A kind with no phases is only listed. The rest may be left out. */
	const struct phase_kind *phases;
	void (*draw)(const struct life *life, struct bar *bar); /* it starts in the first phase */
	void (*name_track)(const struct life *life, struct buf *out);
	/* For a life that joins two ends, and so gets a lane of its own. It may add nothing. */
	void (*name_lane)(const struct life *life, struct buf *out);
	const struct chart *charts;
	const char *table_title;
	const struct table_column *table;
	void (*tell)(const struct life *life, struct story *story);
	struct aliases (*aliases)(const struct life *life);
	/* Where an address lies in it, as the rest of a sentence that begins "Address". */
	void (*locate)(const struct life *life, uint64_t address, struct buf *out);
};

/* To the end of the trace if it is still open, and otherwise as far as its events go. */
struct stretch life_extent(const struct life *life);

/* Unknown unless both ends were seen, or it is still open. */
struct cell life_duration(const struct life *life);

void life_draw(const struct life *life, struct bar *bar);

static inline struct aliases life_aliases(const struct life *life)
{
	return life->kind->aliases ? life->kind->aliases(life) : (struct aliases){ 0 };
}
