/* What is traced in the running kernel: options, events, probes and counters. See follow.h. */
#pragma once

#include "capture/kernel/capture.h"
#include "capture/kernel/lookout.h"
#include "capture/kernel/modules.h"
#include "capture/kernel/roll_call.h"
#include "cli/command.h"

struct driver;

struct live_options {
	uint64_t drivers; /* a bit for each that --only names; 0 for all */
	struct words events;
	uint64_t buffer_size;
	uint64_t duration; /* 0 for no limit */
	bool without_io;
	bool needs_events; /* at the start; otherwise it waits for their modules */
};

struct live_probes {
	uint64_t modules;  /* a digest of those that were probed; 0 for none */
	struct map drafts; /* of those that are set, by their entry */
	bool takes_roll;   /* since no probe tells of a region's end */
	struct roll_call roll;
};

struct live {
	const struct live_options *options;
	struct capture *capture;
	struct module_watch modules;
	/* A bit for each: those that are traced if they are there, and those that ever were. */
	uint64_t wanted_drivers, met_drivers;
	struct live_probes probes;
	bool is_emptied; /* the latest change of modules cost what was in the kernel's buffers */
	bool is_hushed;	 /* standard error is not ours to write to */
	struct lookout *lookout;
};

/* Enables the events. SIGIO must be blocked. Call live_free() whether it fails or not. */
int live_open(struct live *live, const struct live_options *options, struct error *error);

/* Once the listeners are added. */
int live_start(struct live *live, uint64_t *started_at, struct error *error);

/* Lists what exists now: regions, connections and ports. */
void live_take_stock(struct live *live, uint64_t time);

/* Reads what no event tells of: counters and names. For about once a second. */
void live_sample(struct live *live, uint64_t now);

int live_stop(struct live *live, struct error *error);
void live_free(struct live *live);

/* live_modules.c. Before each drain, and at once after SIGIO. */
void live_follow_modules(struct live *live);

/* live_probes.c */
bool live_can_probe(const struct driver *driver);
bool live_choose_probes(struct live *live); /* false if their modules are as they were */
void live_list_regions(struct live *live, uint64_t time);
void live_sample_regions(struct live *live, uint64_t now);
void live_free_probes(struct live *live);

/* live_events.c */
uint64_t live_drivers_of(const char *family);
void live_note_unavailable(struct live *live, const char *what, const char *why);
int live_enable_events(struct live *live, struct error *error);
void live_choose_events(struct live *live); /* anew, after modules came or went */
void live_note_absent_families(struct live *live);
flag_reader read_families;    /* uint64_t */
flag_reader read_event;	      /* struct words */
flag_reader read_buffer_size; /* uint64_t */
flag_reader read_time_limit;  /* uint64_t */

/* clang-format off */
#define LIVE_FLAGS(options) \
	{ 0, "only", "FAMILIES", "trace only these, of nfs,nvme,cm,rdmavt,rnr,hfi1,hns,probes", \
	  read_families, &(options)->drivers }, \
	{ 'e', "event", "GLOB", "add an event, a system or SYSTEM:EVENT; may be repeated", \
	  read_event, &(options)->events }, \
	{ 0, "no-io", NULL, "leave out what fires for each I/O, except for failures", \
	  read_switch, &(options)->without_io }, \
	{ 0, "duration", "TIME", "stop after this long", \
	  read_time_limit, &(options)->duration }, \
	{ 'b', "buffer", "SIZE", "the kernel's buffer for each CPU (default: up to 8M)", \
	  read_buffer_size, &(options)->buffer_size }
/* clang-format on */
