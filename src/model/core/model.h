/* How a model describes itself, so that nothing above it has to know it by name. */
#pragma once

#include "model/core/figure.h"
#include "model/core/life_class.h"

struct origin;
struct process;

enum model_id {
#define MODEL(name) MODEL_##name,
#include "model/core/models.def"
#undef MODEL
	MODEL_COUNT
};

enum { MAX_THRESHOLDS = 6 };

/* A limit of a rule. It becomes an option of every command that judges. */
struct threshold {
	const char *name;
	const char *help; /* without the default */
	uint64_t usual;
	bool is_count; /* or else a time, in nanoseconds */
};

/* Any member may be left out. Each list ends with an empty entry. */
struct model {
	size_t state_size;   /* for each recording */
	size_t process_size; /* for each process that it asks about */
	size_t totals_size;  /* for all recordings together */

	void (*init)(struct origin *origin);
	void (*process_ended)(struct origin *origin, struct process *process,
			      const struct event *event);
	/* For a live view: verdicts whose time has come, and passing ones on open lives. */
	void (*judge_due)(struct origin *origin);
	void (*judge_open)(struct origin *origin);
	/* The recording is over. */
	void (*finish)(struct origin *origin);
	/* Drops what no other recording can ask about. Without this, all of the state goes. */
	void (*reduce)(struct origin *origin);
	/* The job has given its verdicts, so the lives that waited for them can end. */
	void (*conclude)(struct origin *origin);
	/* For a model with totals. A gauge is left out, as the job works it out anew. */
	void (*add_totals)(void *totals, const void *more);
	void (*arrange_totals)(void *totals);

	void (*release)(struct origin *origin);
	void (*release_process)(void *state);
	void (*release_totals)(void *totals);

	const struct life_class *life;
	const struct threshold *thresholds;
	const struct figure *figures;
	const struct gauge_kind *gauge;
	const struct meter *meter;
	/* Its part of the report's summary, which is left out if it has no rows. */
	const char *heading;
	void (*summarise)(const void *totals, bool events_were_lost, struct rows *rows);
};

extern const struct model *const models[MODEL_COUNT];

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare a variable. */
#define for_each_model(id) for (enum model_id id = 0; (id) < MODEL_COUNT; (id)++)

/* The body runs for each entry of one of the lists of one model. */
#define for_each_figure(at, id) \
	for (const struct figure *at = models[id]->figures; (at) && (at)->key; (at)++)
#define for_each_threshold(at, id) \
	for (const struct threshold *at = models[id]->thresholds; (at) && (at)->name; (at)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For `reduce`. */
void model_keeps_all(struct origin *origin);

void totals_init(void *totals[MODEL_COUNT]);
void totals_free(void *totals[MODEL_COUNT]);
