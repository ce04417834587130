/* What is traced in the running kernel: options, events, probes and counters. See follow.h. */
#pragma once

#include "capture/kernel/capture.h"
#include "capture/kernel/lookout.h"
#include "cli/command.h"

struct driver;

struct live_options {
	uint64_t drivers; /* a bit for each that --only names; 0 for all */
	struct words events;
	uint64_t buffer_size;
	uint64_t duration; /* 0 for no limit */
	bool without_io;
};

struct live {
	const struct live_options *options;
	struct capture *capture;
	uint64_t absent_drivers; /* a bit for each that was wanted, but is not loaded */
	bool has_probes;
	VECTOR(const char *) absent_modules; /* that probes were wanted in */
	struct lookout *lookout;
};

/* Enables the events. Call live_free() whether it fails or not. */
int live_open(struct live *live, const struct live_options *options, struct error *error);

/* Once the listeners are added. */
int live_start(struct live *live, uint64_t *started_at, struct error *error);

/* Lists what exists now: regions, connections and ports. */
void live_take_stock(struct live *live, uint64_t time);

/* Reads what no event tells of: counters and names. For about once a second. */
void live_sample(struct live *live, uint64_t now);

int live_stop(struct live *live, struct error *error);
void live_free(struct live *live);

/* live_probes.c */
bool live_can_probe(const struct driver *driver);
void live_enable_probes(struct live *live);
void live_list_regions(struct live *live, uint64_t time);
void live_finish_probes(struct live *live);

/* live_events.c */
void live_note_unavailable(struct capture *capture, const char *what, const char *why);
int live_enable_events(struct live *live, struct error *error);
void live_note_late_modules(struct live *live);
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
	{ 0, "no-io", NULL, "leave out what fires for each I/O, but for failures", \
	  read_switch, &(options)->without_io }, \
	{ 0, "duration", "TIME", "stop after this long", \
	  read_time_limit, &(options)->duration }, \
	{ 'b', "buffer", "SIZE", "the kernel's buffer for each CPU (up to 8M)", \
	  read_buffer_size, &(options)->buffer_size }
/* clang-format on */
