/* Finding the kernel's events, and keeping those on that are wanted while modules come and go. */
#pragma once

#include "base/map.h"

struct capture;

/* Zeroed is ready. */
struct switches {
	struct map by_name; /* each event that has been on, until the kernel takes it away */
	uint64_t round;
	uint64_t flips; /* how often one went on or off */
};

struct event_choice {
	const char *system;
	const char *name;
	const char *filter;  /* may be NULL */
	bool keeps_failures; /* the filter does, and so the event stays off without it */
	bool outlasts_round;
};

/* The first two take shell patterns. */
typedef void event_visitor(void *context, const char *system, const char *name);
size_t capture_find_events(struct capture *capture, const char *system, const char *name,
			   event_visitor *visit, void *context);
bool capture_has_event(struct capture *capture, const char *system, const char *name);

bool capture_event_has_field(struct capture *capture, const char *system, const char *name,
			     const char *field);

/*
 * Switches it on, unless it is. Within a round, the first choice of an event stands. Gives 0 or an
 * errno value.
 */
int capture_enable(struct capture *capture, const struct event_choice *choice);

/* Switches off what has not been chosen since the last call. */
void capture_end_round(struct capture *capture);

/* For an event of our own, before it is removed. */
void capture_disable(struct capture *capture, const char *system, const char *name);

/*
 * Forgets the events that an unloaded module took along. If there were any, the kernel has also
 * emptied our buffers, and this gives true.
 */
bool capture_forget_unloaded(struct capture *capture);

struct event_filter {
	char text[256];
};

/* Keeps only the events whose field holds that function, if the kernel can tell. */
struct event_filter capture_filter_by_function(struct capture *capture, const char *field,
					       const char *function);

void switches_free(struct switches *switches);
