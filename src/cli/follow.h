/*
 * The one loop of the commands that watch the running kernel. It owns the signals, the child and
 * the beat. Open it, add listeners, start, run, finish and free it.
 */
#pragma once

#include <signal.h>

#include "capture/host/child.h"
#include "cli/live.h"
#include "cli/pipeline.h"

enum follow_end {
	FOLLOW_GOES_ON,
	FOLLOW_CHILD_ENDED,
	FOLLOW_SIGNALLED,
	FOLLOW_DONE, /* the time is up, or is_done() said so */
	FOLLOW_FAILED,
};

struct follow_turn {
	uint64_t time; /* since the start */
	bool is_new_second;
};

/*
 * Each turn drains the kernel's buffers, pumps the pipeline, and calls these in their order. Any
 * may be NULL. One that fails ends the loop.
 */
struct follow_hooks {
	bool (*is_done)(void *context, const struct follow_turn *turn);
	int (*on_dump)(void *context, struct error *error); /* SIGUSR1 */
	int (*on_second)(void *context, struct error *error);
	int (*on_turn)(void *context, const struct follow_turn *turn, struct error *error);
	/* Once, however the loop ended. Facts can still be added. */
	void (*on_end)(void *context);
};

/* Commands only read it. */
struct follow {
	struct live live;
	struct pipeline *pipeline; /* NULL if nothing is analysed live */
	struct child child;
	pid_t child_pid; /* kept after its end; 0 if there is none */
	enum follow_end end;
	uint64_t started_at;

	uint64_t next_second;
	uint64_t pause;
	int signal_for_child;
	sigset_t signals;
	sigset_t old_mask;
};

/* Holds signals back, and enables the events. Call follow_free() whether it fails or not. */
int follow_open(struct follow *follow, const struct live_options *options, struct error *error);

/* Feeds the events to a pipeline, as a recording called `name`. Free that before this. */
void follow_analyse(struct follow *follow, struct pipeline *pipeline, const char *name);

/* Switches tracing on, and then starts `command`, unless that is NULL. */
int follow_start(struct follow *follow, char *const *command, struct error *error);

/* Turns until the end. Even if it fails, the listeners have the rest, and tracing has stopped. */
int follow_run(struct follow *follow, const struct follow_hooks *hooks, void *context,
	       struct error *error);

/* For a hook: the next turn comes no later than this. */
void follow_wake_within(struct follow *follow, uint64_t time);

/* For a command that has taken the terminal: nothing more goes to standard error. */
void follow_hush(struct follow *follow);

/* Ends the child, and analyses the last events. Either can be slow, so save a recording first. */
void follow_finish(struct follow *follow);

/* Lets signals through again, so that long output can be interrupted. */
void follow_release_signals(struct follow *follow);

void follow_free(struct follow *follow);
