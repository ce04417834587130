/*
 * A summary lacks what only a peer would ask, such as which region had a key at some time. So each
 * recording that is asked about is read once more, and each question is put as its time comes by.
 */
#pragma once

#include "job/job.h"

/* The later readings come in these turns, in this order. Only the first needs one thread. */
enum turn { TURN_OF_QUESTIONS, TURN_OF_HOLES, TURN_OF_SUCCESSES, TURNS };

/* A later reading of one recording. */
struct recall {
	struct origin *origin; /* feed this; it counts in no total, and no view sees it */
	struct origin *summary;
	struct question *next, *end;
	struct questions *questions;
	enum turn turn;
};

/* Once the peers are found. */
struct questions *questions_gather(struct job *job);

bool questions_want(const struct job *job, size_t recording, enum turn turn);

/* `trace` has the recording's index, and must last as the first one does. `analysis` may be an
 * aide. */
struct recall recall_begin(struct job *job, struct analysis *analysis, struct trace *trace,
			   enum turn turn);

/* Call it before each event. */
void recall_answer_before(struct recall *recall, uint64_t time);
void recall_end(struct recall *recall);

void questions_free(struct questions *questions);
