/* What views see of the claims that stand. */
#pragma once

#include "base/ranges.h"
#include "model/core/life.h"
#include "model/core/loss.h"
#include "model/core/rules.h"

/* Occurrences with equal keys get the same explanation and advice, and blame the same thing. */
struct fold_key {
	uint64_t cause;
	uint64_t blame;
	bool is_job_wide; /* the blame means the same in every recording */
	bool is_of_input; /* it is a note on a whole recording */
};

enum { FINDING_MAX_OBJECTS = 8, FINDING_MAX_EPISODES = 256 };

/* When one occurrence was, on its own recording's clock. An end of UINT64_MAX is not seen. */
struct episode {
	const struct trace *trace;
	struct stretch time;
};

/* As far as its recording shows it. */
static inline struct stretch episode_extent(const struct episode *episode)
{
	uint64_t end =
		episode->time.end == UINT64_MAX ? episode->trace->last_time : episode->time.end;

	return (struct stretch){ episode->time.start, max_u64(episode->time.start, end) };
}

struct finding {
	enum rule rule;
	enum level level;
	uint64_t count;
	struct fold_key key;
	uint64_t time;		   /* the rest describes the first occurrence */
	const struct trace *trace; /* whose clock the time is on; its object may be in another */
	uint32_t line;		   /* if that is a log; else 0 */
	size_t place_in_logs;	   /* their findings keep this order, after the recordings' */
	uint64_t outage;	   /* how long a connection was lost; 0 if unknown */
	bool lasts;		   /* an occurrence has not ended where its recording does */
	struct ranges ranks;	   /* of all occurrences */
	char *message;
	char *advice;
	struct evidence evidence;
	size_t object_count;
	struct object objects[FINDING_MAX_OBJECTS]; /* of the first few occurrences */
	VECTOR(struct episode) episodes;	    /* of more, for timelines */
};

struct origin;

struct findings {
	VECTOR(struct finding) list; /* errors first, then by time */
	uint64_t at_level[LEVEL_NOTE + 1];
};

/* Adds a finding with no evidence. It takes `message` over. */
struct finding *findings_add_note(struct findings *findings, const struct origin *origin,
				  enum rule rule, struct buf *message, const char *advice);

/* Past the bound only the latest is kept, so that the trouble does not seem to stop early. */
void finding_add_episode(struct finding *finding, struct episode episode);
void finding_free(struct finding *finding);
void findings_free(struct findings *findings);
