/* Running figures for each process, or kernel user, on each device: what live views show. */
#pragma once

#include "model/core/process.h"

/* Of one model's meter. */
struct tally {
	uint64_t count, sum, most;
};

struct holder {
	int32_t pid;		 /* -1 for the kernel, whose users are told apart by their family */
	const char *family;	 /* of the first life that it held */
	const char *device;	 /* NULL if the events name none */
	struct process *process; /* NULL for the kernel */
	struct link in_process;

	/* Pinned memory, of whichever kind: they all count against one limit. */
	uint64_t live;
	uint64_t live_bytes;
	uint64_t registrations;
	struct tally tallies[MODEL_COUNT];
	uint64_t last_time;
};

/* The views' words for those three. */
#define HELD_LABEL "Live regions and pins"
#define HELD_MEANING "Live regions and cached pins; not those whose end no event marks"
#define HELD_METRIC "live_regions"
#define HELD_HELP "Memory regions and cached pins that are live."
#define HELD_BYTES_HELP "Bytes in live regions and cached pins."
#define REGISTRATIONS_HELP "Registrations, maps and pins."

struct holders {
	struct map by_name; /* visit this with map_for_each() */
	struct map dropped; /* by device: the sums of those that were freed */
	size_t sweep_at;
	uint64_t checked_at;
};

/* That of the life's owner. Those that hold nothing may be freed by any later call. */
struct holder *holder_of(struct origin *origin, const struct life *life);

static inline void holder_measure(struct holder *holder, enum model_id id, uint64_t duration)
{
	struct tally *tally = &holder->tallies[id];

	*tally = (struct tally){ tally->count + 1, tally->sum + duration,
				 max_u64(tally->most, duration) };
}

void holder_add(struct holder *sum, const struct holder *holder);

/*
 * No event of the kernel tells of a process's end, so a live view asks. A process that has ended
 * is asked about again only if its pid has been seen since.
 */
void holders_check_processes(struct origin *origin, bool (*runs)(const struct holder *holder));

/* Once its successor is in the table. */
void holders_follow_exec(struct origin *origin, struct process *replaced);

void holders_free(struct holders *holders);
