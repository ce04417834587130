/* Finds the lives that a question is about, and tells each with the findings on it. */
#pragma once

#include "base/output.h"
#include "job/job.h"

struct told_life {
	const struct trace *trace;
	uint64_t start_time;
	char *story;
};

struct explanation {
	struct object question; /* any of key, mr, addr, qpn and xid; all must fit */
	struct output style;	/* only its colour and width are used */
	uint64_t limit;		/* for each kind, so that many of one do not hide another */
	uint64_t found, found_of_kind[MODEL_COUNT];
	VECTOR(struct told_life) told;
	VECTOR(struct object) objects; /* of those that were told */
};

void explanation_take(struct explanation *explanation, const struct life *life);

/* False, with nothing written, if nothing fits the question. */
bool explanation_write(struct explanation *explanation, struct output *out, const struct job *job);
void explanation_free(struct explanation *explanation);
